#include "type_registry.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include <weft/pack_traits.hpp>

namespace weft::serial {
namespace {

constexpr auto first_named_code = static_cast<std::size_t>(type_code::first_named);

struct registry {
  std::mutex mutex;
  std::map<std::uint32_t, type_code> codes;
  /// In the order of their codes.
  std::vector<std::string> names;
};

/// Never destroyed, because other objects' destructors may pack.
registry& the_registry() {
  static auto& instance = *new registry;
  return instance;
}

}  // namespace

enrolment enrol(std::uint32_t id, std::string_view name) {
  registry& types = the_registry();
  const std::scoped_lock lock{types.mutex};
  const type_code unnamed = code_of(pack_type::named);
  if (types.codes.contains(id) || std::ranges::find(types.names, name) != types.names.end()) {
    return {true, unnamed};
  }
  // Types past the last code work as well as any. Only their names are not shown.
  const std::size_t place = first_named_code + types.names.size();
  const bool has_code = place < static_cast<std::size_t>(type_code::limit);
  const type_code code = has_code ? static_cast<type_code>(place) : unnamed;
  types.names.emplace_back(name);
  types.codes.emplace(id, code);
  return {false, code};
}

type_code code_of_id(std::uint32_t id) noexcept {
  registry& types = the_registry();
  const std::scoped_lock lock{types.mutex};
  const auto found = types.codes.find(id);
  return found == types.codes.end() ? code_of(pack_type::named) : found->second;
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
