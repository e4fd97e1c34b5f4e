#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include <weft/peer.hpp>

namespace weft {

/// A received message that owns its bytes. It holds no credit, and may be destroyed on any thread.
class message {
 public:
  message() noexcept = default;
  message(receipt about, detail::owned_bytes owned) noexcept
      : about_{std::move(about)}, owned_{std::move(owned)} {}
  message(message&& other) noexcept
      : about_{std::move(other.about_)}, owned_{std::move(other.owned_)} {
    other.about_.tag = other.about_.size = 0;
    other.owned_.bytes = {};
  }
  message& operator=(message&& other) noexcept {
    owned_ = std::exchange(other.owned_, {});  // First, while the old source keeps its engine.
    about_ = std::exchange(other.about_, {});
    return *this;
  }
  ~message() = default;

  [[nodiscard]] std::uint64_t tag() const noexcept { return about_.tag; }
  /// With `errc::message_too_large`, the true size, although there are no bytes.
  [[nodiscard]] std::size_t size() const noexcept { return about_.size; }
  [[nodiscard]] const peer& source() const noexcept { return about_.source; }

  /// Aligned as by `new`.
  // NOLINTNEXTLINE(readability-make-member-function-const): a const message's are const
  [[nodiscard]] std::span<std::byte> bytes() noexcept { return owned_.bytes; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return owned_.bytes; }
  [[nodiscard]] std::string_view text() const noexcept {
    return {reinterpret_cast<const char*>(owned_.bytes.data()), owned_.bytes.size()};
  }

 private:
  receipt about_;
  detail::owned_bytes owned_;
};

inline std::tuple<message> detail::owning_receive::take_results() noexcept {
  if (error) owned = {};
  return message{{arrived_tag, size, peer{take_source()}}, std::move(owned)};
}

}  // namespace weft
