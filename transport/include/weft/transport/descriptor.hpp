#pragma once

#include <utility>

namespace weft::transport {

/// Returns the result of a system call. Throws `std::system_error`, naming `call`, if it failed.
int checked(int result, const char* call);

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
  ~descriptor();

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Descriptors gathered behind one, which is readable while any of them is.
class descriptor_set {
 public:
  descriptor_set();

  [[nodiscard]] int get() const noexcept { return epoll_.get(); }
  void add(int member);
  void remove(int member) noexcept;

 private:
  descriptor epoll_;
};

}  // namespace weft::transport
