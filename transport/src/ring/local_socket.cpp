#include "local_socket.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "posix/socket_address.hpp"
#include "posix/socket_message.hpp"

namespace weft::transport::ring {
namespace {

constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

descriptor new_socket() {
  return {close_in_children(socket(AF_UNIX, SOCK_SEQPACKET | socket_flags, 0)), "socket"};
}

// Calls `bind` or `connect`, and returns `errno` if that fails.
int apply_name(decltype(&connect) call, const descriptor& unnamed, const std::string& name) {
  sockaddr_un place{.sun_family = AF_UNIX, .sun_path = {}};
  const char* end =
      fmt::format_to_n(&place.sun_path[1], sizeof place.sun_path - 1, "weft/{}/{}", geteuid(), name)
          .out;
  const auto size = static_cast<socklen_t>(end - reinterpret_cast<const char*>(&place));
  return call(unnamed.get(), reinterpret_cast<const sockaddr*>(&place), size) == 0 ? 0 : errno;
}

}  // namespace

local_socket local_socket::listen(const std::string& name) {
  descriptor opened = new_socket();
  if (const int error = apply_name(bind, opened, name)) {
    throw std::system_error{socket_error(error), "shm://" + name};
  }
  checked(::listen(opened.get(), SOMAXCONN), "listen");
  return local_socket{std::move(opened)};
}

std::optional<local_socket> local_socket::connect(const std::string& name) {
  descriptor opened = new_socket();
  const int error = apply_name(::connect, opened, name);
  if (error == EAGAIN) return std::nullopt;
  if (error != 0) throw std::system_error{socket_error(error), "connect"};
  return local_socket{std::move(opened)};
}

std::optional<local_socket> local_socket::accept() const {
  const int accepted = accept4(get(), nullptr, nullptr, socket_flags);
  if (accepted < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return std::nullopt;
  return local_socket{{close_in_children(accepted), "accept"}};
}

// A forked child may hold the socket too, so closing it would not be enough.
local_socket::~local_socket() {
  if (socket_) shutdown(get(), SHUT_RDWR);
}

bool local_socket::other_end_is_same_user() const {
  ucred other{};
  socklen_t size = sizeof other;
  checked(getsockopt(get(), SOL_SOCKET, SO_PEERCRED, &other, &size), "SO_PEERCRED");
  return other.uid == geteuid();
}

std::error_code local_socket::send(std::span<const std::byte> message,
                                   const descriptor& attached) const noexcept {
  socket_message<int> outgoing{message};
  attached ? outgoing.attach(SOL_SOCKET, SCM_RIGHTS, attached.get()) : outgoing.attach_nothing();
  if (sendmsg(get(), &outgoing.header, MSG_NOSIGNAL) >= 0) return {};
  const bool dropped = errno == EPIPE || errno == ECONNRESET;
  return dropped ? std::error_code{} : std::error_code{errno, std::system_category()};
}

std::optional<local_socket::received> local_socket::receive(std::span<std::byte> space) const {
  socket_message<int> incoming{space};
  const ssize_t size = recvmsg(get(), &incoming.header, MSG_CMSG_CLOEXEC);
  if (size < 0 && errno != ECONNRESET) return std::nullopt;
  received result{space.first(static_cast<std::size_t>(std::max<ssize_t>(size, 0))), {}};
  if (const auto number = size >= 0 ? incoming.attached(SCM_RIGHTS) : std::nullopt) {
    result.attached = {*number, "receiving a descriptor"};
  }
  return result;
}

socket_watch::socket_watch(descriptor_set& wakers)
    : wakers_{wakers}, epoll_{epoll_create1(EPOLL_CLOEXEC), "epoll_create1"} {
  wakers_.add(epoll_.get());
}

bool socket_watch::poll() {
  std::array<epoll_event, 32> events;  // NOLINT(*-member-init): output
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), 0);
  for (const epoll_event& each :
       std::span{events}.first(static_cast<std::size_t>(std::max(count, 0)))) {
    const auto told = owners_.find(int{each.data.fd});
    if (told != owners_.end()) told->second->on_readable();
  }
  return count > 0;
}

socket_watch::entry::entry(socket_watch& watch, local_socket watched, owner& told)
    : watch_{watch}, socket_{std::move(watched)} {
  epoll_event interest{.events = EPOLLIN, .data = {.fd = socket_.get()}};
  checked(epoll_ctl(watch_.epoll_.get(), EPOLL_CTL_ADD, socket_.get(), &interest), "epoll_ctl");
  watch_.owners_[socket_.get()] = &told;
}

socket_watch::entry::~entry() {
  epoll_ctl(watch_.epoll_.get(), EPOLL_CTL_DEL, socket_.get(), nullptr);
  watch_.owners_.erase(socket_.get());
}

void socket_watch::entry::pause(bool paused) noexcept {
  epoll_event interest{.events = paused ? 0U : EPOLLIN, .data = {.fd = socket_.get()}};
  epoll_ctl(watch_.epoll_.get(), EPOLL_CTL_MOD, socket_.get(), &interest);
}

}  // namespace weft::transport::ring
