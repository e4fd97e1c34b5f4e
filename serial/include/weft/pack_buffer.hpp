#pragma once

#include <cstddef>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/pack_reader.hpp>
#include <weft/pack_type.hpp>
#include <weft/packable.hpp>
#include <weft/serial/header.hpp>
#include <weft/serial/unpacking.hpp>
#include <weft/unpack_budget.hpp>

namespace weft {

class pack_buffer;

template <>
struct serial::shape_codec<pack_buffer>;

/// A growing buffer of packed items. Packing appends, and unpacking has a position of its own.
///
///     | header | unpacked | left | spare |
///     |<------ bytes_used ------>|
///     |<------- bytes_allocated -------->|
///
/// `bytes()` and unpacked views are valid until the buffer next grows, or is cleared, loaded,
/// assigned to or destroyed.
class WEFT_EXPORT pack_buffer {
 public:
  /// An empty, described buffer. No constructor of an empty buffer allocates.
  pack_buffer() noexcept = default;
  explicit pack_buffer(pack_mode mode) noexcept : mode_{mode} {}

  pack_buffer(const pack_buffer& other);
  pack_buffer& operator=(const pack_buffer& other);
  /// Leaves `other` empty.
  pack_buffer(pack_buffer&& other) noexcept { *this = std::move(other); }
  pack_buffer& operator=(pack_buffer&& other) noexcept;
  ~pack_buffer() = default;

  /// Appends the items, which may be views into this buffer, or the buffer itself. Throws
  /// `std::system_error` for `too_deep`, `type_clash` or `null_string`. After any exception
  /// nothing has changed.
  template <packable... T>
  void pack(const T&... items) {
    if (storage_.empty()) start();
    serial::output to{storage_};
    std::byte* at = storage_.data() + used_;
    at = mode_ == pack_mode::described
             ? serial::write_items(serial::sink<pack_mode::described>{to}, at, items...)
             : serial::write_items(serial::sink<pack_mode::compact>{to}, at, items...);
    used_ = to.commit(at);
    write_header();
  }

  /// Unpacks the next items, reusing their memory. On an error, neither they nor the position
  /// change. If an allocation throws, the position stays, and they are valid but may be partly
  /// filled.
  template <unpackable... T>
    requires(sizeof...(T) > 0)
  [[nodiscard]] std::error_code unpack(T&... to) {
    return unpack(unpack_budget{}, to...);
  }

  template <unpackable... T>
    requires(sizeof...(T) > 0)
  [[nodiscard]] std::error_code unpack(unpack_budget budget, T&... to) {
    return serial::error_of(serial::unpack_into(rest(budget), unpacked_, to...).outcome);
  }

  /// Describes the next item of a described buffer, and stays before it.
  [[nodiscard]] std::error_code peek(item_info& next) const noexcept {
    return serial::error_of(serial::peek_at(rest(), next));
  }

  /// Adopts the bytes of a buffer, with their mode, and unpacks from their start. Only the header
  /// is checked here. On an error, both the buffer and `bytes` stay as they were.
  [[nodiscard]] std::error_code load(std::vector<std::byte>&& bytes) noexcept;
  /// Hands out all of `bytes()`, unpacked or not, and leaves the buffer empty.
  [[nodiscard]] std::vector<std::byte> unload();

  /// The whole buffer, ready to send or store.
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {storage_.empty() ? empty_header(mode_) : storage_.data(), used_};
  }

  [[nodiscard]] pack_mode mode() const noexcept { return mode_; }
  [[nodiscard]] std::size_t bytes_used() const noexcept { return used_; }
  [[nodiscard]] std::size_t bytes_allocated() const noexcept { return storage_.capacity(); }
  /// Packed and not yet unpacked.
  [[nodiscard]] std::size_t bytes_left() const noexcept { return used_ - unpacked_; }

  /// Makes `bytes_allocated()` at least `size`.
  void reserve(std::size_t size) { storage_.reserve(size); }
  /// Unpacks from the first item again.
  void rewind() noexcept { unpacked_ = serial::header_bytes; }

  /// Drops every item and keeps the memory.
  void clear() noexcept { clear(mode_); }
  void clear(pack_mode mode) noexcept {
    mode_ = mode;
    used_ = unpacked_ = serial::header_bytes;
    if (!storage_.empty()) write_header();
  }

  /// Whether the bytes are the same, wherever the unpack positions are.
  friend WEFT_EXPORT bool operator==(const pack_buffer& left, const pack_buffer& right) noexcept;

 private:
  [[nodiscard]] static const std::byte* empty_header(pack_mode mode) noexcept;
  void start();

  void write_header() noexcept {
    serial::store(storage_.data(), serial::header_word(mode_, used_));
  }

  [[nodiscard]] serial::unread rest(unpack_budget budget = {}) const noexcept {
    return {bytes().subspan(unpacked_), mode_, false, budget};
  }

  /// Empty, or starts with a header that agrees with `mode_` and `used_`.
  std::vector<std::byte> storage_;
  std::size_t used_ = serial::header_bytes;
  std::size_t unpacked_ = serial::header_bytes;
  pack_mode mode_ = pack_mode::described;
};

/// A nested buffer is packed whole and keeps its own mode. Its items are checked when it is read.
template <>
struct serial::shape_codec<pack_buffer> : basic_codec<ability::own> {
  static std::byte* write(auto out, std::byte* at, const pack_buffer& from) {
    return write_bytes(out, at, pack_type::buffer, from.bytes());
  }

  template <class Source>
  static position read(Source in, position at, pack_buffer& to) {
    if (Source::rehearsing) return not_in_place;
    run found;
    at = read_bytes(in, at, pack_type::buffer, found);
    if (!at || !in->charge(found.count)) return nullptr;
    const std::error_code error = to.load({found.data, at});
    return error ? in->fail(error.value()) : at;
  }
};

}  // namespace weft
