// libfabric, loaded on first use, and owners for what it hands out.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

#include <rdma/fabric.h>

namespace weft::transport::fabric {

inline constexpr std::uint32_t api_version = FI_VERSION(1, 17);

/// The few functions that libfabric exports. The rest of its interface is inline.
struct library {
  /// Throws `std::system_error` with `errc::provider_missing`.
  [[nodiscard]] static const library& get();

  decltype(&fi_version) version;
  decltype(&fi_getinfo) getinfo;
  decltype(&fi_dupinfo) dupinfo;
  decltype(&fi_freeinfo) freeinfo;
  decltype(&fi_fabric) open_fabric;
};

struct close_object {
  template <class Object>
  void operator()(Object* object) const noexcept {
    fi_close(&object->fid);
  }
};

template <class Object>
using owned = std::unique_ptr<Object, close_object>;

struct free_info {
  void operator()(fi_info* info) const noexcept { library::get().freeinfo(info); }
};

using owned_info = std::unique_ptr<fi_info, free_info>;

/// A deep copy, or an empty one for null.
[[nodiscard]] owned_info copy_info(const fi_info* original);

[[nodiscard]] owned<fid_fabric> open_fabric(const fi_info& provider);

/// Call before anything that drives a provider's progress. When a connection closes during its
/// set-up, the TCP providers take whatever `errno` holds for the cause; a stale EAGAIN makes them
/// spin on the socket or leak it.
inline void clear_errno() noexcept { errno = 0; }

/// For a positive libfabric error number.
[[nodiscard]] std::error_code error_from(int number) noexcept;

/// Throws `std::system_error`, naming `what`, if `result` is an error.
void must(ssize_t result, const std::string& what);

/// Calls `open` with the place for a new object, and owns the object.
template <class Object, class Open>
[[nodiscard]] owned<Object> open_object(const std::string& what, Open open) {
  Object* object = nullptr;
  must(open(&object), what);
  return owned<Object>{object};
}

}  // namespace weft::transport::fabric
