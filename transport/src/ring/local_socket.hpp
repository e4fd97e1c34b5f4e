// Unix sockets in the abstract namespace, which leave nothing behind however their process ends.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <unordered_map>

#include <weft/transport/descriptor.hpp>

namespace weft::transport::ring {

/// Keeps the bounds of messages. None of its calls blocks.
class local_socket {
 public:
  /// Names are per user. Both throw `std::system_error`.
  [[nodiscard]] static local_socket listen(const std::string& name);
  /// Nothing if the listener has too many waiting just now.
  [[nodiscard]] static std::optional<local_socket> connect(const std::string& name);
  /// Nothing if nobody is waiting. Throws `std::system_error` if this process can take no more.
  [[nodiscard]] std::optional<local_socket> accept() const;

  local_socket(local_socket&&) noexcept = default;
  local_socket& operator=(local_socket&&) noexcept = default;
  ~local_socket();

  [[nodiscard]] int get() const noexcept { return socket_.get(); }
  /// Throws `std::system_error`.
  [[nodiscard]] bool other_end_is_same_user() const;

  /// A message that finds no reader is dropped, since `receive` tells of that.
  [[nodiscard]] std::error_code send(std::span<const std::byte> message,
                                     const descriptor& attached = {}) const noexcept;

  struct received {
    std::span<const std::byte> message;  ///< Empty if the other end has gone.
    descriptor attached;
  };
  /// Nothing if no message is waiting, or it cannot be read just now.
  [[nodiscard]] std::optional<received> receive(std::span<std::byte> space) const;

 private:
  explicit local_socket(descriptor opened) noexcept : socket_{std::move(opened)} {}

  descriptor socket_;
};

/// Tells the owners of many sockets when theirs are readable, with one system call for all.
class socket_watch {
 public:
  class owner {
   public:
    /// May destroy any owner.
    virtual void on_readable() = 0;

   protected:
    ~owner() = default;
  };

  /// A socket that is watched for as long as this lives.
  class entry {
   public:
    /// Throws `std::system_error`.
    entry(socket_watch& watch, local_socket watched, owner& told);
    entry(const entry&) = delete;
    entry& operator=(const entry&) = delete;
    ~entry();

    const local_socket* operator->() const noexcept { return &socket_; }
    void hand_over_to(owner& told) noexcept { watch_.owners_.find(socket_.get())->second = &told; }
    void pause(bool paused) noexcept;

   private:
    socket_watch& watch_;
    local_socket socket_;
  };

  explicit socket_watch(descriptor_set& wakers);
  socket_watch(const socket_watch&) = delete;
  socket_watch& operator=(const socket_watch&) = delete;
  ~socket_watch() { wakers_.remove(epoll_.get()); }

  /// True if any socket was readable.
  bool poll();

 private:
  descriptor_set& wakers_;
  descriptor epoll_;
  std::unordered_map<int, owner*> owners_;
};

}  // namespace weft::transport::ring
