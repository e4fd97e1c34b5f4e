// The strict provider hands out the TCP provider's own objects, with their tables of functions
// exchanged. So events and bindings need no translating.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <map>
#include <mutex>

#include "demands.hpp"

namespace weft::strict {

template <class Table>
struct shadow {
  Table table;
  std::array<std::byte, 256>
      newer_entries;  ///< Those of a libfabric that is newer than its headers.
  const Table* inner;
};

/// Points `slot` to a copy of its table, as changed by `edit`.
template <class Table, class Edit>
void interpose(Table*& slot, Edit edit) {
  static std::mutex guard;
  static auto& made = *new std::map<const Table*, shadow<Table>>;  // Objects may outlive statics.
  const std::scoped_lock lock{guard};
  const auto [entry, fresh] = made.try_emplace(slot);
  shadow<Table>& copy = entry->second;
  if (fresh) {
    require(slot->size <= offsetof(shadow<Table>, inner), "this libfabric's tables are too long");
    std::memcpy(&copy, slot, slot->size);
    copy.inner = slot;
    edit(copy.table);
  }
  slot = &copy.table;
}

/// The table that `interposed` replaced.
template <class Table>
[[nodiscard]] const Table& inner(const Table* interposed) noexcept {
  return *reinterpret_cast<const shadow<Table>*>(interposed)->inner;
}

/// So that no call gets round the checks.
template <class... Functions>
void forbid(Functions&... entries) {
  const auto trap = []<class Result, class... Arguments>(Result (*&entry)(Arguments...)) {
    entry = [](Arguments...) {
      require(false, "a call was made whose rules are not modelled");
      return Result{};
    };
  };
  (trap(entries), ...);
}

}  // namespace weft::strict
