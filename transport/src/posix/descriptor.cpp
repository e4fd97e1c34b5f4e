#include <sys/epoll.h>

#include <weft/transport/descriptor.hpp>

namespace weft::transport {

descriptor_set::descriptor_set() : epoll_{epoll_create1(EPOLL_CLOEXEC), "epoll_create1"} {}

void descriptor_set::add(int member) { members_.push_back(member); }

void descriptor_set::remove(int member) noexcept {
  look_away();
  std::erase(members_, member);
}

bool descriptor_set::watch() noexcept {
  for (; watched_ < members_.size(); ++watched_) {
    epoll_event interest{.events = EPOLLIN, .data = {}};
    if (epoll_ctl(get(), EPOLL_CTL_ADD, members_[watched_], &interest) != 0) return false;
  }
  return true;
}

void descriptor_set::look_away() noexcept {
  while (watched_ > 0) epoll_ctl(get(), EPOLL_CTL_DEL, members_[--watched_], nullptr);
}

}  // namespace weft::transport
