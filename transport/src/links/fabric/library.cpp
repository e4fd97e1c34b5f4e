#include "library.hpp"

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <new>

#include <rdma/fi_errno.h>

#include <weft/error.hpp>

#include "imports.hpp"
#include "posix/socket_address.hpp"

namespace weft::transport::fabric {
namespace {

// Libraries that libfabric links, such as libinfinipath, install signal handlers as they load.
// This holds this thread's signals back meanwhile, and then puts the application's handlers back.
class signal_guard {
 public:
  signal_guard() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_);
    for (std::size_t number = 1; number < before_.size(); ++number) {
      sigaction(static_cast<int>(number), nullptr, &before_[number]);
    }
  }
  signal_guard(const signal_guard&) = delete;
  signal_guard& operator=(const signal_guard&) = delete;

  ~signal_guard() {
    for (std::size_t number = 1; number < before_.size(); ++number) {
      struct sigaction now{};
      sigaction(static_cast<int>(number), nullptr, &now);
      if (now.sa_handler != before_[number].sa_handler) {
        sigaction(static_cast<int>(number), &before_[number], nullptr);
      }
    }
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  sigset_t mask_{};
  std::array<struct sigaction, 32> before_{};
};

template <class Function>
void look_up(void* loaded, const char* name, Function& into) {
  into = reinterpret_cast<Function>(loaded != nullptr ? dlsym(loaded, name) : nullptr);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this error per thread
  if (into == nullptr) throw std::system_error{errc::provider_missing, dlerror()};
}

library load() {
  const signal_guard guard;
  void* loaded = dlopen("libfabric.so.1", RTLD_NOW | RTLD_GLOBAL);
  library result{};
  look_up(loaded, "fi_version", result.version);
  look_up(loaded, "fi_getinfo", result.getinfo);
  look_up(loaded, "fi_dupinfo", result.dupinfo);
  look_up(loaded, "fi_freeinfo", result.freeinfo);
  look_up(loaded, "fi_fabric", result.open_fabric);
  mend_imports(reinterpret_cast<const void*>(result.version));

  // The first query loads the providers, so it belongs under the guard too.
  fi_info* providers = nullptr;
  if (result.getinfo(api_version, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr, &providers) == 0) {
    result.freeinfo(providers);
  }
  return result;
}

}  // namespace

const library& library::get() {
  static const library instance = load();
  return instance;
}

owned_info copy_info(const fi_info* original) {
  owned_info copy{library::get().dupinfo(original)};
  if (!copy) throw std::bad_alloc{};
  return copy;
}

owned<fid_fabric> open_fabric(const fi_info& provider) {
  return open_object<fid_fabric>("fi_fabric", [&](fid_fabric** out) {
    return library::get().open_fabric(provider.fabric_attr, out, nullptr);
  });
}

std::error_code error_from(int number) noexcept {
  switch (number) {
    case FI_ENODATA:
      return errc::provider_missing;
    case FI_ENOPROTOOPT:  // Whatever answered is not libfabric.
      return errc::protocol_violation;
    case FI_ETRUNC:
      return errc::packet_lost;
    default:
      return socket_error(number < FI_ERRNO_OFFSET ? number : EIO);
  }
}

void must(ssize_t result, const std::string& what) {
  if (result < 0) throw std::system_error{error_from(static_cast<int>(-result)), what};
}

}  // namespace weft::transport::fabric
