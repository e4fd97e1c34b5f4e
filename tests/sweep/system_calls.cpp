#include "system_calls.hpp"

#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <utility>

#include "injection.hpp"

namespace weft::sweep {
namespace {

std::ptrdiff_t pages_mapped = 0;
// The socket whose last send was cut short, and whose next one fails.
int cut_socket = -1;

std::ptrdiff_t pages_of(std::size_t size) noexcept {
  return (static_cast<std::ptrdiff_t>(size) + getpagesize() - 1) / getpagesize();
}

int option_of(int socket, int name) noexcept {
  int value = -1;
  socklen_t size = sizeof value;
  syscall(SYS_getsockopt, socket, SOL_SOCKET, name, &value, &size);
  return value;
}

// A local stream is one of libfabric's signal pipes. It asserts that their one byte gets through,
// and tells its caller nothing, so their failure would show nothing about weft.
subject subject_of(int socket) noexcept {
  if (socket < 0) return on_other;
  const int type = option_of(socket, SO_TYPE);
  if (option_of(socket, SO_DOMAIN) == AF_UNIX) return type == SOCK_STREAM ? on_other : on_local;
  return type == SOCK_STREAM ? on_tcp : type == SOCK_DGRAM ? on_udp : on_other;
}

void sever(int socket) noexcept {
  if (option_of(socket, SO_ACCEPTCONN) == 1) {
    close(static_cast<int>(syscall(SYS_accept4, socket, nullptr, nullptr, SOCK_CLOEXEC)));
  } else {
    syscall(SYS_shutdown, socket, SHUT_RDWR);
  }
}

bool inflict(const fault* what, int socket) noexcept {
  if (what == nullptr) return false;
  if (what->how == manner::severing) sever(socket);
  errno = what->error;
  return true;
}

bool call_fails(std::string_view call, int socket = -1) noexcept {
  return may_strike(call) && inflict(strikes(call, subject_of(socket)), socket);
}

// A call that would find nothing does not count, or there would be no end of them.
bool taking_fails(std::string_view call, int socket) noexcept {
  pollfd asked{.fd = socket, .events = POLLIN, .revents = 0};
  return may_strike(call) && poll(&asked, 1, 0) == 1 && call_fails(call, socket);
}

ssize_t send_start(int socket, std::span<const iovec> parts, std::size_t size, int flags) noexcept {
  std::array<iovec, 64> kept{};
  msghdr start{};
  start.msg_iov = kept.data();
  for (const iovec& part : parts.first(std::min(parts.size(), kept.size()))) {
    const std::size_t taken = std::min(size, part.iov_len);
    kept[start.msg_iovlen++] = {part.iov_base, taken};
    size -= taken;
  }
  return syscall(SYS_sendmsg, socket, &start, flags);
}

ssize_t send_or_fail(std::string_view call, int socket, std::span<const iovec> parts, int flags,
                     auto send_whole) {
  if (socket == cut_socket) {
    cut_socket = -1;
    if (!is_calm() && inflict(current_plan().what, socket)) return -1;
  }
  if (call_fails(call, socket)) return -1;

  constexpr std::size_t few = 3;
  std::size_t size = 0;
  for (const iovec& part : parts) size += part.iov_len;
  if (size <= few || !may_strike("stream")) return send_whole();
  const fault* what = strikes("stream", subject_of(socket));
  if (what == nullptr) return send_whole();
  cut_socket = socket;
  const cut sent = what->sent;
  return send_start(socket, parts,
                    sent == cut::start ? few : (sent == cut::half ? size / 2 : size - few), flags);
}

template <class Function>
Function* next_definition(const char* name) noexcept {
  const sheltered lookup;
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

std::ptrdiff_t mapped_pages() noexcept { return pages_mapped; }

// Defines the C library's symbol NAME, with a body in which `real` is the library's function.
// NOLINTBEGIN(*-macro-parentheses)
#define WEFT_SWEEP_DEFINE(RESULT, NAME, PARAMETERS, ...)                 \
  RESULT failing_##NAME PARAMETERS asm(#NAME);                           \
  RESULT failing_##NAME PARAMETERS {                                     \
    static auto* const real = next_definition<RESULT PARAMETERS>(#NAME); \
    __VA_ARGS__;                                                         \
  }
// NOLINTEND(*-macro-parentheses)

WEFT_SWEEP_DEFINE(int, socket, (int domain, int type, int protocol),
                  return call_fails("socket") ? -1 : real(domain, type, protocol))
WEFT_SWEEP_DEFINE(int, socketpair, (int domain, int type, int protocol, int* pair),
                  return call_fails("socketpair") ? -1 : real(domain, type, protocol, pair))
WEFT_SWEEP_DEFINE(int, bind, (int fd, const sockaddr* place, socklen_t size),
                  return call_fails("bind", fd) ? -1 : real(fd, place, size))
WEFT_SWEEP_DEFINE(int, listen, (int fd, int backlog),
                  return call_fails("listen", fd) ? -1 : real(fd, backlog))
WEFT_SWEEP_DEFINE(int, accept, (int fd, sockaddr* from, socklen_t* size),
                  return taking_fails("accept", fd) ? -1 : real(fd, from, size))
WEFT_SWEEP_DEFINE(int, accept4, (int fd, sockaddr* from, socklen_t* size, int flags),
                  return taking_fails("accept", fd) ? -1 : real(fd, from, size, flags))
WEFT_SWEEP_DEFINE(int, connect, (int fd, const sockaddr* place, socklen_t size),
                  return call_fails("connect", fd) ? -1 : real(fd, place, size))
WEFT_SWEEP_DEFINE(int, shutdown, (int fd, int how),
                  return call_fails("shutdown", fd) ? -1 : real(fd, how))
WEFT_SWEEP_DEFINE(int, setsockopt, (int fd, int level, int name, const void* value, socklen_t size),
                  return call_fails("setsockopt", fd) ? -1 : real(fd, level, name, value, size))
WEFT_SWEEP_DEFINE(int, getsockopt, (int fd, int level, int name, void* value, socklen_t* size),
                  return call_fails("getsockopt", fd) ? -1 : real(fd, level, name, value, size))
WEFT_SWEEP_DEFINE(int, getsockname, (int fd, sockaddr* place, socklen_t* size),
                  return call_fails("getsockname", fd) ? -1 : real(fd, place, size))
WEFT_SWEEP_DEFINE(int, getpeername, (int fd, sockaddr* place, socklen_t* size),
                  return call_fails("getpeername", fd) ? -1 : real(fd, place, size))

WEFT_SWEEP_DEFINE(ssize_t, send, (int fd, const void* data, std::size_t size, int flags),
                  return send_or_fail("send", fd, std::array{iovec{const_cast<void*>(data), size}},
                                      flags, [&] { return real(fd, data, size, flags); }))
WEFT_SWEEP_DEFINE(ssize_t, sendto,
                  (int fd, const void* data, std::size_t size, int flags, const sockaddr* to,
                   socklen_t to_size),
                  return send_or_fail("sendto", fd,
                                      std::array{iovec{const_cast<void*>(data), size}}, flags,
                                      [&] { return real(fd, data, size, flags, to, to_size); }))
WEFT_SWEEP_DEFINE(ssize_t, sendmsg, (int fd, const msghdr* whole, int flags),
                  return send_or_fail("sendmsg", fd, {whole->msg_iov, whole->msg_iovlen}, flags,
                                      [&] { return real(fd, whole, flags); }))
WEFT_SWEEP_DEFINE(ssize_t, recv, (int fd, void* space, std::size_t size, int flags),
                  return taking_fails("recv", fd) ? -1 : real(fd, space, size, flags))
WEFT_SWEEP_DEFINE(
    ssize_t, recvfrom,
    (int fd, void* space, std::size_t size, int flags, sockaddr* from, socklen_t* from_size),
    return taking_fails("recvfrom", fd) ? -1 : real(fd, space, size, flags, from, from_size))
WEFT_SWEEP_DEFINE(ssize_t, recvmsg, (int fd, msghdr* space, int flags),
                  return taking_fails("recvmsg", fd) ? -1 : real(fd, space, flags))

WEFT_SWEEP_DEFINE(int, epoll_create, (int size),
                  return call_fails("epoll_create") ? -1 : real(size))
WEFT_SWEEP_DEFINE(int, epoll_create1, (int flags),
                  return call_fails("epoll_create") ? -1 : real(flags))
WEFT_SWEEP_DEFINE(int, epoll_ctl, (int set, int change, int fd, epoll_event* interest),
                  return change == EPOLL_CTL_ADD && call_fails("epoll_ctl")
                             ? -1
                             : real(set, change, fd, interest))
WEFT_SWEEP_DEFINE(int, eventfd, (unsigned count, int flags),
                  return call_fails("eventfd") ? -1 : real(count, flags))

WEFT_SWEEP_DEFINE(int, memfd_create, (const char* name, unsigned flags),
                  return call_fails("memfd_create") ? -1 : real(name, flags))
WEFT_SWEEP_DEFINE(int, madvise, (void* first, std::size_t size, int advice),
                  return call_fails("madvise") ? -1 : real(first, size, advice))

// With 64-bit offsets, which meson asks for, these two go by a second name.
WEFT_SWEEP_DEFINE(int, ftruncate, (int fd, off_t size),
                  return call_fails("ftruncate") ? -1 : real(fd, size))
WEFT_SWEEP_DEFINE(int, ftruncate64, (int fd, off_t size),
                  return call_fails("ftruncate") ? -1 : real(fd, size))

namespace {

// A fixed mapping replaces part of one that has been counted.
void* map_or_fail(auto* real, void* at, std::size_t size, int rights, int flags, int fd,
                  off_t offset) {
  void* mapped = call_fails("mmap") ? MAP_FAILED : real(at, size, rights, flags, fd, offset);
  if (mapped != MAP_FAILED && (flags & MAP_FIXED) == 0) pages_mapped += pages_of(size);
  return mapped;
}

}  // namespace

WEFT_SWEEP_DEFINE(void*, mmap,
                  (void* at, std::size_t size, int rights, int flags, int fd, off_t offset),
                  return map_or_fail(real, at, size, rights, flags, fd, offset))
WEFT_SWEEP_DEFINE(void*, mmap64,
                  (void* at, std::size_t size, int rights, int flags, int fd, off_t offset),
                  return map_or_fail(real, at, size, rights, flags, fd, offset))
WEFT_SWEEP_DEFINE(int, munmap, (void* first, std::size_t size), pages_mapped -= pages_of(size);
                  return real(first, size))

// Its allocations are sheltered, since glibc keeps some of them as a cache.
WEFT_SWEEP_DEFINE(int, getaddrinfo,
                  (const char* host, const char* port, const addrinfo* hints, addrinfo** found),
                  const sheltered inside;
                  return real(host, port, hints, found))

#undef WEFT_SWEEP_DEFINE

}  // namespace weft::sweep
