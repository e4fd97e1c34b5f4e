#pragma once

#include <system_error>

#include <weft/memory/intrusive_list.hpp>

#include "link.hpp"

namespace weft::transport {

/// What a link has to tell of its paths at the next poll.
class path_news {
 public:
  /// Part of the path that it is about, and so forgotten with it.
  class item : public memory::list_hook<> {
   public:
    item(path_news& news, path_token token) noexcept : news_{news}, token_{token} {}

    void connected() noexcept { broken({}); }
    void broken(std::error_code why) noexcept {
      error_ = why;
      if (!linked()) news_.waiting_.push_back(*this);
    }

   private:
    friend class path_news;

    path_news& news_;
    path_token token_;
    std::error_code error_;
  };

  [[nodiscard]] bool empty() const noexcept { return waiting_.empty(); }

  /// False if there was none.
  bool tell(link_events& listener) noexcept {
    if (empty()) return false;
    while (const item* next = waiting_.pop_front()) {
      next->error_ ? listener.on_broken(next->token_, next->error_)
                   : listener.on_connected(next->token_);
    }
    return true;
  }

 private:
  memory::intrusive_list<item> waiting_;
};

}  // namespace weft::transport
