#include "type_registry.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include <weft/serial/enrolment.hpp>

namespace weft::serial {

/// Never erased, so that error codes keep their meaning.
struct enrolled_type {
  type_code code{};
  std::size_t place = 0;  ///< Of its name.
  /// A copy, since the shared object that enrolled the type may be unloaded.
  std::string identity;
  /// Whether a registration holds it. Cleared without the mutex, which a forked child that exits
  /// may find locked.
  std::atomic<bool> held = false;
};

namespace {

constexpr auto first_named_code = static_cast<std::size_t>(type_code::first_named);

/// Types of different files' anonymous namespaces can share a mangled name.
bool names_one_type(std::string_view mangled_name) noexcept {
  return !mangled_name.contains("_GLOBAL__N");
}

struct registry {
  std::mutex mutex;
  std::map<std::uint32_t, enrolled_type> by_id;
  /// In the order of their codes.
  std::vector<std::string> names;
};

/// Never destroyed, because other objects' destructors may pack. Making it allocates nothing, so
/// the look-ups that must not throw may come first.
registry& the_registry() noexcept {
  alignas(registry) static std::array<std::byte, sizeof(registry)> room;
  static auto& instance = *new (room.data()) registry;
  return instance;
}

/// Adds all of the type or nothing: whatever can throw comes before the first change.
enrolled_type& add(registry& types, std::uint32_t id, std::string_view name,
                   std::string_view identity) {
  // Types past the last code work as well as any. Only their names are not shown.
  const std::size_t place = types.names.size();
  const bool has_code = first_named_code + place < static_cast<std::size_t>(type_code::limit);
  std::string own_name{name};
  std::string own_identity{identity};
  if (place == types.names.capacity()) types.names.reserve(2 * place + 1);
  enrolled_type& added = types.by_id[id];
  added.code =
      has_code ? static_cast<type_code>(first_named_code + place) : code_of(pack_type::named);
  added.place = place;
  added.identity = std::move(own_identity);
  types.names.push_back(std::move(own_name));
  return added;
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

registration::registration(std::uint32_t id, std::string_view name, std::string_view identity) {
  registry& types = the_registry();
  const std::scoped_lock lock{types.mutex};
  const auto found = types.by_id.find(id);
  if (found == types.by_id.end() && std::ranges::find(types.names, name) != types.names.end()) {
    return;
  }
  enrolled_type& known =
      found != types.by_id.end() ? found->second : add(types, id, name, identity);
  if (known.identity != identity || types.names[known.place] != name) return;
  if (!names_one_type(identity)) {
    if (known.held.exchange(true)) return;
    held_ = &known;
  }
  outcome_ = {false, known.code};
}

registration::~registration() {
  if (held_ != nullptr) held_->held = false;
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
