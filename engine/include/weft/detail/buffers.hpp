#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include <asio/buffer.hpp>

namespace weft {

template <class Buffers>
concept const_buffers = asio::is_const_buffer_sequence<Buffers>::value;

template <class Buffers>
concept mutable_buffers = asio::is_mutable_buffer_sequence<Buffers>::value;

namespace detail {

/// Sends share the type with receives, and never write through it.
using part = std::span<std::byte>;

/// A buffer sequence of any type, as the compiled code sees it.
struct buffer_list {
  std::span<const part> parts;
  std::size_t size = 0;
};

/// Holds the parts of a `buffer_list`. Only a long sequence of run-time length needs the heap.
template <class Buffers>
class flattened {
 public:
  explicit flattened(const Buffers& buffers) {
    auto next = asio::buffer_sequence_begin(buffers);
    std::span<part> parts = few_;
    if constexpr (!fixed_count) {
      const auto count =
          static_cast<std::size_t>(std::distance(next, asio::buffer_sequence_end(buffers)));
      if (count > few_.size()) many_.resize(count);
      parts = count > few_.size() ? many_ : parts.first(count);
    }
    std::size_t size = 0;
    for (part& each : parts) {
      const asio::const_buffer buffer = *next++;
      each = {static_cast<std::byte*>(const_cast<void*>(buffer.data())), buffer.size()};
      size += buffer.size();
    }
    list_ = {parts, size};
  }
  flattened(const flattened&) = delete;
  flattened& operator=(const flattened&) = delete;
  ~flattened() = default;

  [[nodiscard]] const buffer_list& list() const noexcept { return list_; }

 private:
  static constexpr std::optional<std::size_t> fixed_count = []() -> std::optional<std::size_t> {
    if constexpr (requires { std::tuple_size<Buffers>::value; }) return std::tuple_size_v<Buffers>;
    if (std::is_convertible_v<Buffers, asio::const_buffer>) return 1;
    return std::nullopt;
  }();

  std::array<part, fixed_count.value_or(16)> few_;
  [[no_unique_address]] std::conditional_t<fixed_count.has_value(), std::tuple<>, std::vector<part>>
      many_;
  buffer_list list_;
};

}  // namespace detail
}  // namespace weft
