#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstring>
#include <span>

#include <weft/detail/buffers.hpp>
#include <weft/memory/prefetch.hpp>

namespace weft::detail {

/// A position in the first `size` bytes of a buffer list.
class cursor {
 public:
  cursor() noexcept = default;
  cursor(const buffer_list& bytes, std::size_t size) noexcept
      : next_{bytes.parts.data()}, left_{size} {
    assert(size <= bytes.size);
  }
  explicit cursor(const buffer_list& bytes) noexcept : cursor{bytes, bytes.size} {}

  [[nodiscard]] std::size_t left() const noexcept { return left_; }

  /// The contiguous bytes from here on. Empty only at the end.
  [[nodiscard]] part run() noexcept {
    while (run_.empty() && left_ > 0) {
      run_ = next_->first(std::min(next_->size(), left_));
      ++next_;
    }
    return run_;
  }

  void skip(std::size_t count) noexcept {
    walk(count, [](part /*passed*/) {});
  }
  void read(std::byte* to, std::size_t count) noexcept {
    walk(count, [&](part piece) { to = std::ranges::copy(piece, to).out; });
  }
  void write(std::span<const std::byte> from) noexcept {
    walk(from.size(), [at = from.data()](part piece) mutable {
      std::copy_n(at, piece.size(), piece.data());
      at += piece.size();
    });
  }

 private:
  template <class Visit>
  void walk(std::size_t count, Visit visit) noexcept {
    assert(count <= left_);
    while (count > 0) {
      const std::size_t step = std::min(run().size(), count);
      visit(run_.first(step));
      run_ = run_.subspan(step);
      left_ -= step;
      count -= step;
    }
  }

  const part* next_ = nullptr;
  part run_;
  std::size_t left_ = 0;
};

/// Copies from one to two times `Step` bytes.
template <std::size_t Step>
void copy_both_ends(std::byte* to, const std::byte* from, std::size_t size) noexcept {
  std::memcpy(to, from, Step);
  std::memcpy(to + size - Step, from + size - Step, Step);
}

/// A call of `memcpy` would cost a message of a word or two more than all its matching.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) noexcept {
  if (size - 8 <= 8) [[likely]] {
    copy_both_ends<8>(to, from, size);
  } else if (size > 16) {
    std::memcpy(to, from, size);
  } else if (size >= 4) {
    copy_both_ends<4>(to, from, size);
  } else if (size > 0) {
    copy_both_ends<1>(to, from, size);
    to[size / 2] = from[size / 2];
  }
}

[[gnu::noinline]] inline void gather_parts(std::byte* to, const buffer_list& from) noexcept {
  std::byte* const end = to + from.size;
  for (const part& each : from.parts) {
    memory::prefetch_ahead<true>({to, end}, each.size());
    copy_bytes(to, each.data(), each.size());
    to += each.size();
  }
}

[[gnu::noinline]] inline void scatter_parts(const buffer_list& to,
                                            std::span<const std::byte> from) noexcept {
  for (const part* each = to.parts.data(); !from.empty(); ++each) {
    const std::size_t piece = std::min(each->size(), from.size());
    memory::prefetch_ahead<false>(from, piece);
    copy_bytes(each->data(), from.data(), piece);
    from = from.subspan(piece);
  }
}

/// Copies all of `from`.
inline void gather(std::byte* to, const buffer_list& from) noexcept {
  if (from.parts.size() != 1) [[unlikely]]
    return gather_parts(to, from);
  copy_bytes(to, from.parts[0].data(), from.size);
}

/// Copies `from` to the start of `to`, which has room for it.
inline void scatter(const buffer_list& to, std::span<const std::byte> from) noexcept {
  if (to.parts.size() != 1) [[unlikely]]
    return scatter_parts(to, from);
  copy_bytes(to.parts[0].data(), from.data(), from.size());
}

/// Of one buffer, const or not.
[[nodiscard]] part part_of(const auto& buffer) noexcept {
  return {static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(buffer.data()))),
          buffer.size()};
}

/// A list of the one part `bytes`, which must outlive it.
[[nodiscard]] inline buffer_list list_of(const part& bytes) noexcept {
  return {{&bytes, 1}, bytes.size()};
}

}  // namespace weft::detail
