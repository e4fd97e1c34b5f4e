#include <weft/pack_type.hpp>

namespace weft {

std::string_view name_of(pack_type type) noexcept {
  switch (type) {
    case pack_type::none:
      return "none";
    case pack_type::boolean:
      return "bool";
    case pack_type::byte:
      return "byte";
    case pack_type::int8:
      return "int8";
    case pack_type::int16:
      return "int16";
    case pack_type::int32:
      return "int32";
    case pack_type::int64:
      return "int64";
    case pack_type::uint8:
      return "uint8";
    case pack_type::uint16:
      return "uint16";
    case pack_type::uint32:
      return "uint32";
    case pack_type::uint64:
      return "uint64";
    case pack_type::float32:
      return "float32";
    case pack_type::float64:
      return "float64";
    case pack_type::string:
      return "string";
    case pack_type::blob:
      return "blob";
    case pack_type::buffer:
      return "buffer";
    case pack_type::array:
      return "array";
    case pack_type::enumeration:
      return "enum";
    case pack_type::duration:
      return "duration";
    case pack_type::optional:
      return "optional";
    case pack_type::variant:
      return "variant";
    case pack_type::tuple:
      return "tuple";
    case pack_type::list:
      return "list";
    case pack_type::map:
      return "map";
    case pack_type::named:
      return "named type";
  }
  return "unknown";
}

}  // namespace weft
