// How one engine names memory that another has lent it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include <weft/serial/little_endian.hpp>

namespace weft {

enum class access : std::uint8_t { read = 1, write = 2, read_write = 3 };

struct extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// One extent, or a copy of a list of them.
class extents {
 public:
  /// The most that one read or write may name.
  static constexpr std::size_t most = 1 << 18;

  // NOLINTBEGIN(*-explicit-*): each is just another way to write the list
  extents(extent only) noexcept : only_{only} {}
  extents(std::span<const extent> all) : many_(all.begin(), all.end()), listed_{true} {}
  extents(std::vector<extent> all) noexcept : many_{std::move(all)}, listed_{true} {}
  extents(std::initializer_list<extent> all) : many_{all}, listed_{true} {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] std::span<const extent> list() const noexcept {
    return listed_ ? std::span{many_} : std::span{&only_, 1};
  }

 private:
  extent only_;
  std::vector<extent> many_;
  bool listed_ = false;
};

/// Stands for one grant: its extents, end to end, as `size()` bytes numbered from 0.
///
/// It is plain bytes, the same on every host, and holds no address or key. Send it like any value,
/// or as `asio::buffer(handle.bytes)`.
struct remote_handle {
  [[nodiscard]] std::uint64_t size() const noexcept { return field(2); }
  /// All of it.
  [[nodiscard]] extent whole() const noexcept { return {0, size()}; }

  [[nodiscard]] std::uint64_t engine_life() const noexcept { return field(0); }
  [[nodiscard]] std::uint64_t grant_id() const noexcept { return field(1); }

  friend bool operator==(const remote_handle&, const remote_handle&) = default;

  std::array<std::byte, 24> bytes{};

 private:
  [[nodiscard]] std::uint64_t field(std::size_t index) const noexcept {
    return serial::load<std::uint64_t>(&bytes[index * sizeof(std::uint64_t)]);
  }
};

/// An empty message, on the channel of the write that carries it, which arrives after every byte.
struct notification {
  std::uint64_t tag = 0;
};

}  // namespace weft
