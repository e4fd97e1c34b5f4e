#include "type_registry.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include <weft/serial/enrolment.hpp>

namespace weft::serial {
namespace {

constexpr auto first_named_code = static_cast<std::size_t>(type_code::first_named);

struct enrolled_type {
  type_code code;
  std::size_t place;  ///< Of its name.
  /// A copy, since the shared object that enrolled the type may be unloaded.
  std::string mangled_name;
};

/// Types of different files' anonymous namespaces can share a mangled name.
bool names_one_type(std::string_view mangled_name) noexcept {
  return mangled_name.find("_GLOBAL__N") == std::string_view::npos;
}

struct registry {
  std::mutex mutex;
  std::map<std::uint32_t, enrolled_type> by_id;
  /// In the order of their codes.
  std::vector<std::string> names;
};

/// Never destroyed, because other objects' destructors may pack.
registry& the_registry() {
  static auto& instance = *new registry;
  return instance;
}

}  // namespace

const char* name_of_thrown(void (*thrower)()) {
  try {
    thrower();
  } catch (...) {
    return abi::__cxa_current_exception_type()->name();
  }
  return "";
}

enrolment enrol(std::uint32_t id, std::string_view name, std::string_view identity) {
  registry& types = the_registry();
  const std::scoped_lock lock{types.mutex};
  const type_code unnamed = code_of(pack_type::named);
  if (const auto found = types.by_id.find(id); found != types.by_id.end()) {
    const enrolled_type& known = found->second;
    const bool same = known.mangled_name == identity && names_one_type(known.mangled_name) &&
                      types.names[known.place] == name;
    return {!same, same ? known.code : unnamed};
  }
  if (std::ranges::find(types.names, name) != types.names.end()) return {true, unnamed};
  // Types past the last code work as well as any. Only their names are not shown.
  const std::size_t place = first_named_code + types.names.size();
  const bool has_code = place < static_cast<std::size_t>(type_code::limit);
  const type_code code = has_code ? static_cast<type_code>(place) : unnamed;
  types.names.emplace_back(name);
  types.by_id.emplace(id, enrolled_type{code, types.names.size() - 1, std::string{identity}});
  return {false, code};
}

type_code code_of_id(std::uint32_t id) noexcept {
  registry& types = the_registry();
  const std::scoped_lock lock{types.mutex};
  const auto found = types.by_id.find(id);
  return found == types.by_id.end() ? code_of(pack_type::named) : found->second.code;
}

std::string name_of_code(type_code code) {
  const auto raw = static_cast<std::size_t>(code);
  if (code < type_code::first_named) {
    std::string name = code < type_code::first_array ? "" : "array of ";
    const auto tag = raw % static_cast<std::size_t>(type_code::first_array);
    return name.append(name_of(static_cast<pack_type>(tag)));
  }
  registry& types = the_registry();
  const std::scoped_lock lock{types.mutex};
  const std::size_t place = raw - first_named_code;
  return place < types.names.size() ? types.names[place] : std::string{name_of(pack_type::named)};
}

}  // namespace weft::serial
