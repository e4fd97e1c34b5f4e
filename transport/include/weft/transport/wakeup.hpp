#pragma once

#include <weft/memory/intrusive_list.hpp>

namespace weft::transport {

/// Asks a loop to look at its owner soon. That takes neither a call nor memory.
class wakeup : public memory::list_hook<wakeup> {
 public:
  using queue = memory::intrusive_list<wakeup, wakeup>;

  explicit wakeup(queue& due) noexcept : due_{due} {}

  void schedule() noexcept {
    if (!linked()) due_.push_back(*this);
  }

 private:
  queue& due_;
};

}  // namespace weft::transport
