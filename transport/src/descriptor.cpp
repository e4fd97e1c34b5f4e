#include <sys/epoll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <weft/transport/descriptor.hpp>

namespace weft::transport {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error{errno, std::system_category(), call};
  return result;
}

descriptor::~descriptor() {
  if (number_ >= 0) close(number_);
}

descriptor_set::descriptor_set() : epoll_{epoll_create1(EPOLL_CLOEXEC), "epoll_create1"} {}

void descriptor_set::add(int member) {
  epoll_event interest{.events = EPOLLIN, .data = {}};
  checked(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, member, &interest), "epoll_ctl");
}

void descriptor_set::remove(int member) noexcept {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, member, nullptr);
}

}  // namespace weft::transport
