// In place of pmix.cpp, in a build without PMIx.
#include "join_error.hpp"
#include "pmix.hpp"

namespace weft::detail::pmix {

gathered all_gather(const std::string& /*text*/, std::stop_token /*leaving*/) {
  throw std::system_error{join_error(join_errc::pmix_missing,
                                     "a launcher started this process, but weft was built without "
                                     "PMIx; install libpmix-dev, run meson configure "
                                     "-Dpmix=enabled in weft's build directory, and build again")};
}

void finalize() noexcept {}

}  // namespace weft::detail::pmix
