#pragma once

#include <dlfcn.h>

namespace weft::transport {

/// Keeps a plug-in that has weft linked into it from being unloaded, once something that outlives
/// it points to weft's code.
inline void stay_loaded() noexcept {
  [[maybe_unused]] static const void* const own = [] {
    static const char inside{};
    Dl_info about{};
    dladdr(&inside, &about);
    return dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }();
}

}  // namespace weft::transport
