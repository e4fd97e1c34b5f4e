// The reading end of a codec. Every call takes the position and returns the next one, or null
// after it has noted an error in the input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/pack_type.hpp>
#include <weft/serial/number.hpp>
#include <weft/unpack_budget.hpp>

namespace weft::serial {

using position = const std::byte*;

/// Untrusted bytes, and the outcome of one pass over them.
class WEFT_EXPORT input {
 public:
  explicit input(std::span<const std::byte> bytes, unpack_budget budget = {}) noexcept
      : bytes_{bytes.data()},
        end_{bytes.data() + bytes.size()},
        unclaimed_{bytes.size()},
        budget_left_{budget.bytes()} {}

  [[nodiscard]] position begin() const noexcept { return bytes_; }
  [[nodiscard]] status outcome() const noexcept { return outcome_; }
  [[nodiscard]] std::size_t budget_left() const noexcept { return budget_left_; }
  [[nodiscard]] std::size_t left(position at) const noexcept {
    return static_cast<std::size_t>(end_ - at);
  }

  position fail(status why) noexcept {
    outcome_ = why;
    return nullptr;
  }
  position fail(pack_errc why) noexcept { return fail(status_of(why)); }

  /// Fails because the item at `at` is not a `wanted`.
  [[gnu::cold]] position mismatch(position at, type_code wanted) noexcept;

  /// Passes over `count` elements of `width` bytes.
  [[nodiscard]] position skip(position at, std::uint64_t count, std::size_t width = 1) noexcept {
    if (count > left(at) / width) return fail(pack_errc::truncated);
    return at + count * width;
  }

  template <flat T>
  [[nodiscard]] position get(position at, T& to) noexcept {
    if (left(at) < sizeof(T)) return fail(pack_errc::truncated);
    to = load_flat<T>(at);
    return at + sizeof(T);
  }

  [[nodiscard]] position get_flag(position at, bool& to) noexcept {
    if (at == end_) return fail(pack_errc::truncated);
    if (*at > std::byte{1}) return fail(pack_errc::malformed);
    to = *at == std::byte{1};
    return at + 1;
  }

  [[nodiscard, gnu::always_inline]] position get_count(position at, std::uint64_t& to) noexcept {
    if (at != end_ && *at < std::byte{0x80}) [[likely]] {
      to = static_cast<std::uint64_t>(*at);
      return at + 1;
    }
    const auto [next, count] = get_long_count(at);
    to = count;
    return next;
  }

  /// Reads a tagged integer of any width into `to`, which is the host's `wanted`, if it fits.
  [[nodiscard]] position get_other_integer(position at, pack_type wanted,
                                           std::span<std::byte> to) noexcept;

  /// Sets bytes aside for a container's elements before they are allocated. No byte is claimed
  /// twice, so containers inside one another cannot each allocate for all that is left.
  [[nodiscard]] position claim(position at, std::uint64_t count, std::size_t least) noexcept {
    if (count > left(at) / least || count * least > unclaimed_) return fail(pack_errc::truncated);
    unclaimed_ -= static_cast<std::size_t>(count) * least;
    return at;
  }

  /// Takes `count` times `each` bytes of heap from the budget, before they are allocated in as many
  /// `blocks`, or fails. Every pass must charge alike, so that no error depends on the target.
  [[nodiscard, gnu::always_inline]] bool charge(std::uint64_t count, std::size_t each = 1,
                                                std::uint64_t blocks = 1) noexcept {
    // The most that malloc adds to a block, in its header and by rounding up.
    constexpr std::size_t block_overhead_bytes = 32;
    if (count == 0) return true;
    std::size_t size = 0;
    if (__builtin_mul_overflow(count, each, &size) ||
        __builtin_add_overflow(size, blocks * block_overhead_bytes, &size) ||
        __builtin_sub_overflow(budget_left_, size, &budget_left_)) [[unlikely]] {
      fail(pack_errc::over_budget);
      return false;
    }
    return true;
  }

 private:
  struct long_count {
    position next;
    std::uint64_t count;
  };
  [[nodiscard]] long_count get_long_count(position at) noexcept;

  position bytes_;
  position end_;
  std::size_t unclaimed_;
  std::size_t budget_left_;
  status outcome_ = 0;
};

/// A failed unpack must change nothing, yet a good one should reuse its target's memory. So a
/// rehearsal comes first, which checks the bytes and writes nothing. Some faults, such as a
/// duplicate key, show only in a built object. For those types a new one is filled and moved in.
enum class pass : std::uint8_t { rehearse, fill };

/// Ends a rehearsal with no error, in favour of a new object.
inline constexpr position not_in_place = nullptr;

/// An input, a mode, a pass and a depth of nesting. Passed by value.
template <pack_mode Mode, pass Pass = pass::fill>
class source {
 public:
  static constexpr bool described = Mode == pack_mode::described;
  static constexpr bool rehearsing = Pass == pass::rehearse;

  explicit source(input& from, unsigned depth = 0) noexcept : from_{&from}, depth_{depth} {}

  [[nodiscard]] input* operator->() const noexcept { return from_; }
  [[nodiscard]] input& operator*() const noexcept { return *from_; }
  [[nodiscard]] unsigned depth() const noexcept { return depth_; }

  [[nodiscard]] source<Mode> filling() const noexcept { return source<Mode>{*from_, depth_}; }
  /// The source for what a container holds, once `open` has accepted it.
  [[nodiscard]] source nested() const noexcept { return source{*from_, depth_ + 1}; }

  [[nodiscard]] bool has_tag(position at, pack_type type) const noexcept {
    return from_->left(at) > 0 && *at == static_cast<std::byte>(type);
  }

  /// Passes over the tag, if the mode has tags.
  [[nodiscard]] position expect(position at, pack_type type) const noexcept {
    if constexpr (described) {
      return has_tag(at, type) ? at + 1 : from_->mismatch(at, code_of(type));
    } else {
      return at;
    }
  }

  /// Passes over the tag of a container.
  [[nodiscard]] position open(position at, pack_type type) const noexcept {
    return depth_ == max_pack_nesting ? from_->fail(pack_errc::too_deep) : expect(at, type);
  }

  /// The counterpart of `sink::put_extent`.
  template <std::size_t Extent>
  [[nodiscard, gnu::always_inline]] position get_extent(position at,
                                                        std::uint64_t& count) const noexcept {
    count = Extent;
    if (!described && Extent != std::dynamic_extent && Extent != 0) return at;
    at = from_->get_count(at, count);
    if (at && Extent != std::dynamic_extent && count != Extent) {
      return from_->fail(pack_errc::wrong_count);
    }
    return at;
  }

 private:
  input* from_;
  unsigned depth_;
};

}  // namespace weft::serial
