#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <utility>

namespace weft::detail {

/// One `Lane` for each channel in use. Lanes never move, and the last one used is found at once.
template <class Lane>
class channel_table {
 public:
  /// Null if there is none.
  [[nodiscard]] Lane* find(std::uint16_t channel) noexcept {
    return channel == recent_channel_ ? recent_ : search(channel);
  }

  /// Makes the lane from `args` if there is none.
  template <class... Args>
  Lane& get(std::uint16_t channel, Args&&... args) {
    Lane* known = find(channel);
    return known != nullptr ? *known : add(channel, std::forward<Args>(args)...);
  }

  [[nodiscard]] auto all(this auto& self) noexcept { return std::views::values(self.lanes_); }

 private:
  [[gnu::noinline]] Lane* search(std::uint16_t channel) noexcept {
    const auto found = lanes_.find(channel);
    if (found == lanes_.end()) return nullptr;
    recent_channel_ = channel;
    return recent_ = &found->second;
  }

  template <class... Args>
  [[gnu::noinline]] Lane& add(std::uint16_t channel, Args&&... args) {
    return lanes_.try_emplace(channel, std::forward<Args>(args)...).first->second;
  }

  std::map<std::uint16_t, Lane> lanes_;
  Lane* recent_ = nullptr;
  unsigned recent_channel_ = ~0U;
};

}  // namespace weft::detail
