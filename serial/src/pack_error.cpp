#include <string>

#include <weft/pack_error.hpp>

#include "type_registry.hpp"

namespace weft {
namespace {

// A `wrong_type` code is this bit, then the type wanted, then the type found.
constexpr int code_limit = static_cast<int>(serial::type_code::limit);
constexpr int two_types = code_limit * code_limit;

static_assert(max_pack_nesting == 128, "a message below states the limit");

const char* explain(pack_errc error) {
  switch (error) {
    case pack_errc::not_a_buffer:
      return "the bytes are not a weft pack buffer";
    case pack_errc::unknown_version:
      return "the buffer is in a newer format; read it with a newer weft release";
    case pack_errc::truncated:
      return "the buffer is cut short: it promises more bytes than it has";
    case pack_errc::trailing_bytes:
      return "more bytes follow what was asked for";
    case pack_errc::malformed:
      return "the buffer is damaged: it holds a tag, count or flag that weft never writes";
    case pack_errc::end_of_buffer:
      return "no item is left in the buffer";
    case pack_errc::not_described:
      return "the buffer is compact, so it does not say what it holds; pack it in described mode";
    case pack_errc::too_deep:
      return "items are nested more than 128 deep";
    case pack_errc::wrong_type:
      return "wrong type";
    case pack_errc::wrong_count:
      return "the struct, tuple or array was packed with another number of elements";
    case pack_errc::wrong_unit:
      return "the duration was packed in another unit; unpack it in that unit, then convert it";
    case pack_errc::out_of_range:
      return "the integer does not fit the type asked for";
    case pack_errc::invalid_value:
      return "the type asked for has no such value or alternative";
    case pack_errc::duplicate_key:
      return "the map holds a key twice";
    case pack_errc::colliding_keys:
      return "too many of the map's keys have the same hash; use std::map or a better hash";
    case pack_errc::type_clash:
      return "another type has the same name or id; change one of them in its pack_traits";
    case pack_errc::not_a_number:
      return "arithmetic needs numbers";
    case pack_errc::mixed_types:
      return "arithmetic needs two numbers of the same type";
    case pack_errc::division_by_zero:
      return "division by zero";
    case pack_errc::overflow:
      return "the result does not fit the number's type";
    case pack_errc::null_string:
      return "a C string to be packed is a null pointer; pack \"\" or a std::optional instead";
    case pack_errc::over_budget:
      return "unpacking would take more memory than its budget allows; raise the budget, or pack "
             "fewer elements at a time";
    case pack_errc::no_memory:
      return "there was no memory to unpack the message into";
  }
  return "unknown pack error";
}

class serial_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "weft.pack"; }

  [[nodiscard]] std::string message(int code) const override {
    if (code < two_types) return explain(static_cast<pack_errc>(code));
    const auto type = [](int bits) {
      return serial::name_of_code(static_cast<serial::type_code>(bits % code_limit));
    };
    return "wrong type: expected " + type(code / code_limit) + ", found " + type(code);
  }

  [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
    return {code < two_types ? code : static_cast<int>(pack_errc::wrong_type), *this};
  }
};

}  // namespace

const std::error_category& pack_category() noexcept {
  static const serial_category instance;
  return instance;
}

serial::status serial::wrong_type(type_code wanted, type_code found) noexcept {
  return two_types + static_cast<int>(wanted) * code_limit + static_cast<int>(found);
}

void serial::throw_error(pack_errc error) { throw std::system_error{make_error_code(error)}; }

}  // namespace weft
