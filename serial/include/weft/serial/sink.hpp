// The writing end of a codec. Every call takes the position and returns the next one. A position
// kept in an object would be reloaded after each store, because bytes may alias anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/pack_type.hpp>
#include <weft/serial/number.hpp>

namespace weft::serial {

/// The room for one pack. If the storage is too small, the bytes continue in a larger copy that
/// replaces it only at `commit`. So what is being packed may point into the storage, and a pack
/// that throws leaves it where it was.
class WEFT_EXPORT output {
 public:
  /// All of `storage.size()` may be written to. It grows into its capacity in steps, as a vector
  /// must zero what it adds.
  explicit output(std::vector<std::byte>& storage) noexcept
      : storage_{&storage}, end_{storage.data() + storage.size()} {}

  [[nodiscard]] bool has_room(const std::byte* at, std::size_t size) const noexcept {
    const auto room = static_cast<std::size_t>(end_ - at);
    return size <= room;
  }

  /// Makes room for `size` bytes at `at`, and returns where that position now is.
  [[nodiscard, gnu::cold]] std::byte* grow(std::byte* at, std::size_t size);
  /// Grows, writes `bytes`, and returns the position after them.
  [[nodiscard]] std::byte* grow_and_put(std::byte* at, std::span<const std::byte> bytes);
  [[nodiscard]] std::byte* put_long_count(std::byte* at, std::uint64_t count);

  [[nodiscard]] std::byte* put_bytes(std::byte* at, std::span<const std::byte> bytes) {
    if (bytes.empty()) return at;
    if (!has_room(at, bytes.size())) return grow_and_put(at, bytes);
    std::memcpy(at, bytes.data(), bytes.size());
    return at + bytes.size();
  }

  /// Ends the pack at `at`, and returns how much of the storage is in use.
  std::size_t commit(const std::byte* at) noexcept {
    if (larger_.capacity() > 0) storage_->swap(larger_);
    return static_cast<std::size_t>(at - storage_->data());
  }

 private:
  [[nodiscard]] std::vector<std::byte>& current() noexcept {
    return larger_.capacity() > 0 ? larger_ : *storage_;
  }
  void move_to_larger(std::size_t used, std::size_t needed, std::span<const std::byte> tail);
  void extend(std::size_t needed);

  std::vector<std::byte>* storage_;
  std::byte* end_;
  std::vector<std::byte> larger_;
};

/// An output, a mode and a depth of nesting. Passed by value.
template <pack_mode Mode>
class sink {
 public:
  static constexpr bool described = Mode == pack_mode::described;

  explicit sink(output& to, unsigned depth = 0) noexcept : to_{&to}, depth_{depth} {}

  [[nodiscard]] unsigned depth() const noexcept { return depth_; }

  /// The sink for what a container holds. Throws rather than write what no reader would accept.
  [[nodiscard]] sink nested() const {
    if (depth_ == max_pack_nesting) throw_error(pack_errc::too_deep);
    return sink{*to_, depth_ + 1};
  }

  template <flat... T>
  [[nodiscard, gnu::always_inline]] std::byte* put(std::byte* at, T... parts) const {
    constexpr std::size_t size = (sizeof(T) + ...);
    if (!to_->has_room(at, size)) at = to_->grow(at, size);
    ((store_flat(at, parts), at += sizeof(T)), ...);
    return at;
  }

  /// Writes the tag if the mode has tags, and then any `parts`.
  template <flat... T>
  [[nodiscard, gnu::always_inline]] std::byte* put_tag(std::byte* at, pack_type type,
                                                       T... parts) const {
    if constexpr (described) {
      return put(at, static_cast<std::byte>(type), parts...);
    } else if constexpr (sizeof...(T) > 0) {
      return put(at, parts...);
    } else {
      return at;
    }
  }

  [[nodiscard, gnu::always_inline]] std::byte* put_count(std::byte* at, std::uint64_t count) const {
    if (count >= 0x80) return to_->put_long_count(at, count);
    return put(at, static_cast<std::byte>(count));
  }

  /// The count of a sequence of `Extent` elements, which compact mode leaves out if the type gives
  /// it. It keeps a count of zero, so that no item is empty and counts can be checked against
  /// bytes.
  template <std::size_t Extent>
  [[nodiscard, gnu::always_inline]] std::byte* put_extent(std::byte* at, std::size_t count) const {
    if (!described && Extent != std::dynamic_extent && Extent != 0) return at;
    return put_count(at, count);
  }

  template <flat T>
  [[nodiscard]] std::byte* put_all(std::byte* at, std::span<const T> elements) const {
    if constexpr (copies_as_is<T>) {
      return to_->put_bytes(at, std::as_bytes(elements));
    } else {
      for (const T element : elements) at = put(at, element);
      return at;
    }
  }

 private:
  output* to_;
  unsigned depth_;
};

}  // namespace weft::serial
