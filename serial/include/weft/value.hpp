#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/pack_type.hpp>
#include <weft/packable.hpp>
#include <weft/serial/unpacking.hpp>
#include <weft/unpack_budget.hpp>

namespace weft {

class value;

template <>
struct serial::shape_codec<value>;

/// Any one packable thing, with its tag. It can be unpacked from a described buffer with no
/// knowledge of the sender's types, and packs again to the same bytes.
///
/// It holds those bytes and no tree, so a value from outside takes as much memory as it did there.
class WEFT_EXPORT value {
 public:
  /// The empty tuple, which is also what a move leaves behind.
  value() noexcept = default;

  /// Throws as `pack_buffer::pack` does.
  template <class T>
    requires(!std::same_as<T, value> && packable<T>)
  explicit value(const T& from) {
    serial::output to{bytes_};
    const serial::sink<pack_mode::described> out{to};
    bytes_.resize(to.commit(serial::write_item(out, bytes_.data(), from)));
  }

  [[nodiscard]] pack_type type() const noexcept { return static_cast<pack_type>(bytes().front()); }
  [[nodiscard]] item_info info() const noexcept;
  /// The bytes that it takes in a buffer.
  [[nodiscard]] std::size_t size_bytes() const noexcept { return bytes().size(); }

  /// Unpacks it by the rules of a described buffer. Views are valid until the value changes.
  template <unpackable T>
  [[nodiscard]] std::error_code get(T& to) const {
    return get(unpack_budget{}, to);
  }

  template <unpackable T>
  [[nodiscard]] std::error_code get(unpack_budget budget, T& to) const {
    std::size_t offset = 0;
    return serial::error_of(
        serial::unpack_into({.bytes = bytes(), .budget = budget}, offset, to).outcome);
  }

  /// Copies of what is directly inside it: the elements of an array, list or tuple, the keys and
  /// values of a map in turn, or what an optional, variant, named type, enumeration or duration
  /// holds. Other types have no parts.
  [[nodiscard]] std::vector<value> parts() const;

  /// Arithmetic on two numbers of the same type. A `std::byte` counts from 0 to 255. Integer
  /// division rounds toward zero. The errors are `not_a_number`, `mixed_types`, `division_by_zero`
  /// and `overflow`, and change nothing.
  [[nodiscard]] std::error_code add(const value& other) noexcept;
  [[nodiscard]] std::error_code subtract(const value& other) noexcept;
  [[nodiscard]] std::error_code multiply(const value& other) noexcept;
  [[nodiscard]] std::error_code divide(const value& other) noexcept;
  [[nodiscard]] std::error_code increment() noexcept;
  [[nodiscard]] std::error_code decrement() noexcept;

  /// Orders all values, so they can be keys: by type, then by content, lexicographically. The two
  /// zeros are equal, and so are NaNs of one sign, which sort beyond the infinities.
  friend WEFT_EXPORT std::weak_ordering operator<=>(const value& left, const value& right) noexcept;
  friend bool operator==(const value& left, const value& right) noexcept {
    return std::is_eq(left <=> right);
  }

  /// One line of printable ASCII. <weft/value_format.hpp> gives the same through fmt.
  friend WEFT_EXPORT std::string to_string(const value& from);

 private:
  friend struct serial::shape_codec<value>;

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept;
  /// Copies the item at `at`, if all of it is sound, and returns its end.
  [[nodiscard]] serial::position read(serial::input& in, serial::position at, unsigned depth);
  /// Throws if the value is too deep to go inside `depth` containers.
  void check_nesting(unsigned depth) const;

  /// One sound described item, or nothing for the empty tuple.
  std::vector<std::byte> bytes_;
};

[[nodiscard]] WEFT_EXPORT std::string to_string(const value& from);

/// A value keeps its tags even in a compact buffer, where nothing else could say what it is.
template <>
struct serial::shape_codec<value> : basic_codec<ability::own> {
  static std::byte* write(auto out, std::byte* at, const value& from) {
    from.check_nesting(out.depth());
    return out.put_all(at, from.bytes());
  }

  template <class Source>
  static position read(Source in, position at, value& to) {
    return Source::rehearsing ? not_in_place : to.read(*in, at, in.depth());
  }
};

}  // namespace weft
