#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <optional>
#include <span>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <variant>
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
  explicit flattened(const Buffers& buffers) { take(buffers); }
  /// Where nothing may be thrown. After an error it is empty.
  flattened(const Buffers& buffers, std::error_code& error) noexcept {
    try {
      take(buffers);
    } catch (const std::bad_alloc&) {
      error = std::make_error_code(std::errc::not_enough_memory);
    }
  }
  flattened(const flattened&) = delete;
  flattened& operator=(const flattened&) = delete;
  ~flattened() = default;

  [[nodiscard]] buffer_list list() const noexcept { return {parts_of(*this), size_}; }

 private:
  static constexpr std::optional<std::size_t> fixed_count = []() -> std::optional<std::size_t> {
    if constexpr (requires { sizeof(std::tuple_size<Buffers>); }) return std::tuple_size_v<Buffers>;
    if (std::is_convertible_v<Buffers, asio::const_buffer>) return 1;
    return std::nullopt;
  }();

  void take(const Buffers& buffers) {
    auto next = asio::buffer_sequence_begin(buffers);
    if constexpr (!fixed_count) {
      const auto end = asio::buffer_sequence_end(buffers);
      const auto count = static_cast<std::size_t>(std::distance(next, end));
      if (count > few_.size()) many_.resize(count);
      count_ = count;
    }
    for (part& each : parts_of(*this)) {
      const asio::const_buffer buffer = *next++;
      each = {static_cast<std::byte*>(const_cast<void*>(buffer.data())), buffer.size()};
      size_ += buffer.size();
    }
  }

  template <class Self>
  static auto parts_of(Self& self) noexcept {
    if constexpr (fixed_count) {
      return std::span{self.few_.data(), *fixed_count};
    } else {
      return std::span{self.many_.empty() ? self.few_.data() : self.many_.data(), self.count_};
    }
  }

  std::array<part, fixed_count.value_or(16)> few_;
  [[no_unique_address]] std::conditional_t<fixed_count.has_value(), std::monostate, std::size_t>
      count_{};
  [[no_unique_address]] std::conditional_t<fixed_count.has_value(), std::tuple<>, std::vector<part>>
      many_;
  std::size_t size_ = 0;
};

}  // namespace detail
}  // namespace weft
