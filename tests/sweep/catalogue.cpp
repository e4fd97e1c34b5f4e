#include "catalogue.hpp"

#include <cerrno>
#include <cstring>
#include <initializer_list>
#include <stdexcept>

#include <fmt/format.h>

namespace weft::sweep {
namespace {

// Only what can befall a correct program: no EBADF, EFAULT or EINVAL.
void list_system_calls(std::vector<fault>& all) {
  const auto add = [&](std::initializer_list<std::string_view> calls, unsigned subjects,
                       std::initializer_list<int> errors, manner how = manner::once) {
    for (const std::string_view call : calls) {
      for (const int error : errors) {
        all.push_back({fmt::format("{}/{}", call, strerrorname_np(error)), fault_kind::system_call,
                       call, subjects, error, how});
      }
    }
  };
  add({"socket"}, on_anything, {EMFILE, ENFILE, ENOBUFS, ENOMEM, EACCES});
  add({"socketpair", "epoll_create", "memfd_create", "eventfd"}, on_anything,
      {EMFILE, ENFILE, ENOMEM});
  add({"bind"}, on_sockets, {EADDRINUSE, EACCES, ENOMEM});
  add({"listen"}, on_sockets, {EADDRINUSE});
  add({"accept"}, on_sockets, {EMFILE, ENFILE, ENOBUFS, ENOMEM, EINTR, EAGAIN});
  add({"accept"}, on_sockets, {ECONNABORTED, EPROTO, EPERM}, manner::severing);
  add({"connect"}, on_sockets, {EAGAIN, EPERM, ENOMEM});
  add({"connect"}, on_connections, {ECONNREFUSED});
  add({"connect"}, on_tcp | on_udp, {EADDRNOTAVAIL, ENETUNREACH});
  add({"setsockopt"}, on_sockets, {ENOMEM, ENOBUFS});
  add({"getsockopt", "getsockname", "getpeername"}, on_sockets, {ENOBUFS});
  add({"getpeername", "shutdown"}, on_tcp, {ENOTCONN}, manner::severing);

  const auto sends = {std::string_view{"send"}, {"sendto"}, {"sendmsg"}};
  add(sends, on_sockets, {ENOBUFS, ENOMEM, EINTR, EAGAIN});
  add(sends, on_connections, {EPIPE, ECONNRESET}, manner::severing);
  add(sends, on_udp, {EPERM, ENETUNREACH});
  add({"sendmsg"}, on_udp, {EIO, EMSGSIZE});
  add({"sendmsg"}, on_local, {ETOOMANYREFS});

  const auto receives = {std::string_view{"recv"}, {"recvfrom"}, {"recvmsg"}};
  add(receives, on_sockets, {ENOMEM, EINTR});
  add(receives, on_udp, {EAGAIN});
  add(receives, on_connections, {ECONNRESET}, manner::severing);
  add(receives, on_tcp, {ETIMEDOUT}, manner::severing);

  add({"epoll_ctl"}, on_anything, {ENOMEM, ENOSPC});
  add({"mmap"}, on_anything, {ENOMEM, EAGAIN, ENFILE});
  add({"madvise"}, on_anything, {ENOMEM, EAGAIN});
  add({"ftruncate"}, on_anything, {EFBIG, EINTR});
}

std::vector<fault> list_faults() {
  using enum fault_kind;
  std::vector<fault> all{
      {"new/once", cpp_heap, "new", on_anything, ENOMEM},
      {"new/spell", cpp_heap, "new", on_anything, ENOMEM, manner::spell},
      {"malloc/once", c_heap, "malloc", on_anything, ENOMEM},
      {"malloc/spell", c_heap, "malloc", on_anything, ENOMEM, manner::spell},
      {"start-sent/ENOBUFS", short_send, "stream", on_tcp, ENOBUFS, manner::once, cut::start},
      {"half-sent/ENOBUFS", short_send, "stream", on_tcp, ENOBUFS, manner::once, cut::half},
      {"most-sent/ENOBUFS", short_send, "stream", on_tcp, ENOBUFS, manner::once, cut::most},
      {"half-sent/EINTR", short_send, "stream", on_tcp, EINTR, manner::once, cut::half},
      {"half-sent/EPIPE", short_send, "stream", on_tcp, EPIPE, manner::severing, cut::half},
  };
  list_system_calls(all);
  if (all.size() > most_faults) throw std::logic_error{"raise most_faults"};
  return all;
}

}  // namespace

const std::vector<fault>& catalogue() {
  static const std::vector<fault> all = list_faults();
  return all;
}

}  // namespace weft::sweep
