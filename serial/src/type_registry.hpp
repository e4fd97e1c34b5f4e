// Look-ups among the types that a `registration` has added. Safe on any thread.
#pragma once

#include <cstdint>
#include <string>

#include <weft/pack_error.hpp>

namespace weft::serial {

/// The code of the type with this id, or that of the bare tag if none is registered.
[[nodiscard]] type_code code_of_id(std::uint32_t id) noexcept;

/// Such as "int32", "array of float64" or a registered name.
[[nodiscard]] std::string name_of_code(type_code code);

}  // namespace weft::serial
