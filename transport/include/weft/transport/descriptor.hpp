#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <utility>
#include <vector>

#include <weft/transport/parent_sockets.hpp>

namespace weft::transport {

/// Returns the result of a system call. Throws `std::system_error`, naming `call`, if it failed.
inline int checked(int result, const char* call) {
  if (result < 0) throw std::system_error{errno, std::system_category(), call};
  return result;
}

/// Owns a file descriptor.
class descriptor {
 public:
  descriptor() noexcept = default;
  /// As `checked`.
  descriptor(int result, const char* call) : number_{checked(result, call)} {}
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (number_ < 0) return;
    forget_socket(number_);
    close(number_);
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Descriptors gathered behind one, which is readable while any of them is.
///
/// For each packet, the kernel calls into every epoll instance that watches its socket, directly or
/// not, and that costs a fifth of a hop on loopback. So the set watches only while its owner
/// sleeps.
class descriptor_set {
 public:
  descriptor_set();

  [[nodiscard]] int get() const noexcept { return epoll_.get(); }
  void add(int member);
  void remove(int member) noexcept;

  /// False if the kernel has no room. The owner must then stay awake.
  [[nodiscard]] bool watch() noexcept;
  void look_away() noexcept;

 private:
  descriptor epoll_;
  std::vector<int> members_;
  std::size_t watched_ = 0;  // The first so many.
};

}  // namespace weft::transport
