// Unpacking from bytes that somebody else owns. The bytes are not trusted, need no alignment, and
// must outlive the reader and any views unpacked from them. They may belong to an object that
// they are unpacked into, and then last until that unpack succeeds.
#pragma once

#include <cstddef>
#include <span>
#include <system_error>

#include <weft/pack_error.hpp>
#include <weft/pack_type.hpp>
#include <weft/packable.hpp>
#include <weft/serial/header.hpp>
#include <weft/serial/unpacking.hpp>
#include <weft/unpack_budget.hpp>

namespace weft {

/// A position in the bytes of a pack buffer. Cheap to copy, which saves the position.
class pack_reader {
 public:
  /// Checks the header. If it is bad, `error()` and every operation say why. Each unpack has the
  /// whole `budget` to itself.
  explicit pack_reader(std::span<const std::byte> bytes, unpack_budget budget = {}) noexcept
      : budget_{budget}, header_{serial::check_header(bytes)} {
    if (header_ != 0) return;
    items_ = bytes.subspan(serial::header_bytes);
    mode_ = serial::mode_of(bytes);
  }

  [[nodiscard]] std::error_code error() const noexcept { return serial::error_of(header_); }
  [[nodiscard]] pack_mode mode() const noexcept { return mode_; }
  [[nodiscard]] std::size_t bytes_left() const noexcept { return items_.size() - offset_; }

  [[nodiscard]] unpack_budget budget() const noexcept { return budget_; }
  void set_budget(unpack_budget budget) noexcept { budget_ = budget; }
  /// The least budget that the latest unpack needed, or 0 if it gave an error.
  [[nodiscard]] std::size_t bytes_charged() const noexcept { return charged_; }

  /// Unpacks the next items, reusing their memory. On an error, neither they nor the position
  /// change. If an allocation throws, the position stays, and they are valid but may be partly
  /// filled.
  template <unpackable... T>
    requires(sizeof...(T) > 0)
  [[nodiscard]] std::error_code unpack(T&... to) {
    return unpack_items(false, to...);
  }

  /// As `unpack`, but fails with `trailing_bytes` unless these are the last items.
  template <unpackable... T>
    requires(sizeof...(T) > 0)
  [[nodiscard]] std::error_code unpack_last(T&... to) {
    return unpack_items(true, to...);
  }

  /// The last item, as a new object. On an error it gives `T()` and keeps the position.
  template <unpackable T>
  [[nodiscard]] T unpack_last_as(std::error_code& failure) {
    serial::reading result{header_};
    T made = serial::unpack_new<T>(rest(true), offset_, result);
    failure = conclude(result);
    return made;
  }

  /// Describes the next item of a described buffer, and stays before it.
  [[nodiscard]] std::error_code peek(item_info& next) const noexcept {
    return serial::error_of(header_ != 0 ? header_ : serial::peek_at(rest(false), next));
  }

 private:
  [[nodiscard]] serial::unread rest(bool whole) const noexcept {
    return {items_.subspan(offset_), mode_, whole, budget_};
  }

  [[nodiscard]] std::error_code conclude(const serial::reading& result) noexcept {
    charged_ = result.charged;
    return serial::error_of(result.outcome);
  }

  template <class... T>
  [[nodiscard]] std::error_code unpack_items(bool whole, T&... to) {
    if (header_ != 0) return error();
    return conclude(serial::unpack_into(rest(whole), offset_, to...));
  }

  std::span<const std::byte> items_;
  std::size_t offset_ = 0;
  unpack_budget budget_;
  std::size_t charged_ = 0;
  serial::status header_;
  pack_mode mode_ = pack_mode::described;
};

/// Unpacks a buffer that holds exactly these items, or changes none of them.
template <unpackable... T>
  requires(sizeof...(T) > 0)
[[nodiscard]] std::error_code unpack(std::span<const std::byte> bytes, T&... to) {
  return pack_reader{bytes}.unpack_last(to...);
}

template <unpackable... T>
  requires(sizeof...(T) > 0)
[[nodiscard]] std::error_code unpack(std::span<const std::byte> bytes, unpack_budget budget,
                                     T&... to) {
  return pack_reader{bytes, budget}.unpack_last(to...);
}

/// The only item of a buffer, as a new object. On an error it gives `T()`.
template <unpackable T>
[[nodiscard]] T unpack_as(std::span<const std::byte> bytes, std::error_code& failure) {
  return pack_reader{bytes}.unpack_last_as<T>(failure);
}

template <unpackable T>
[[nodiscard]] T unpack_as(std::span<const std::byte> bytes, unpack_budget budget,
                          std::error_code& failure) {
  return pack_reader{bytes, budget}.unpack_last_as<T>(failure);
}

}  // namespace weft
