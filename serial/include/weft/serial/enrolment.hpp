// How a named type enters the process's registry.
#pragma once

#include <cstdint>
#include <string_view>
#include <typeinfo>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>

namespace weft::serial {

/// The mangled name of the type that `thrower` throws.
[[nodiscard]] WEFT_EXPORT const char* name_of_thrown(void (*thrower)());

/// Text that tells `T` from other types, and is the same from GCC and Clang, with RTTI or without.
/// It lies in the caller's shared object.
template <class T>
[[nodiscard]] const char* identity_of() {
#ifdef __cpp_rtti
  return typeid(T*).name();
#else
  // Even without RTTI, the compiler describes a type that is thrown.
  return name_of_thrown([] { throw static_cast<T*>(nullptr); });
#endif
}

struct enrolment {
  bool clashes;
  type_code code;
};

struct enrolled_type;

/// Adds a type to the process's registry, unless another has its id or its name. Each shared object
/// that hides its symbols registers a type for itself, and all get the same answer.
///
/// Types of different anonymous namespaces can share an identity, so only one registration at a
/// time may hold such a type. As a static object, it lets go when its shared object is unloaded.
/// The registry keeps copies, and points to nothing of the caller's.
class WEFT_EXPORT registration {
 public:
  registration(std::uint32_t id, std::string_view name, std::string_view identity);
  registration(const registration&) = delete;
  registration& operator=(const registration&) = delete;
  ~registration();

  [[nodiscard]] enrolment outcome() const noexcept { return outcome_; }

 private:
  enrolment outcome_{true, code_of(pack_type::named)};
  enrolled_type* held_ = nullptr;
};

}  // namespace weft::serial
