#include "grant_table.hpp"

#include <algorithm>

#include <weft/serial/record.hpp>

namespace weft::detail {

namespace {

// Extends `first` if `second` follows it in memory.
bool join(part& first, part second) noexcept {
  if (first.data() + first.size() != second.data()) return false;
  first = {first.data(), first.size() + second.size()};
  return true;
}

}  // namespace

bool grant_record::resolve(extent wanted, std::pmr::vector<part>& parts) const {
  const std::uint64_t size = pieces.empty() ? 0 : pieces.back().end;
  if (wanted.offset > size || wanted.size > size - wanted.offset) return false;
  auto next = std::ranges::upper_bound(pieces, wanted.offset, {}, &piece::end);
  for (; wanted.size > 0; ++next) {
    const part rest = next->bytes.last(next->end - wanted.offset);
    const part taken = rest.first(std::min(rest.size(), wanted.size));
    if (parts.empty() || !join(parts.back(), taken)) parts.push_back(taken);
    wanted = {wanted.offset + taken.size(), wanted.size - taken.size()};
  }
  return true;
}

remote_handle grant_table::lend(memory::region_record& region, std::uint64_t peer_number,
                                access rights, std::span<const extent> parts) {
  std::vector<grant_record::piece> pieces;
  std::uint64_t size = 0;
  for (const extent& each : parts) {
    if (each.size == 0) continue;
    size += each.size;
    const part bytes = region.bytes.subspan(each.offset, each.size);
    // Joined, so that resolving a request takes no more steps than it yields parts.
    if (!pieces.empty() && join(pieces.back().bytes, bytes)) {
      pieces.back().end = size;
    } else {
      pieces.push_back({size, bytes});
    }
  }
  decltype(by_region_) listed{{&region, ++last_id_}};  // First, so that nothing fails half-way.
  grant_record& made = by_id_[last_id_];
  by_region_.merge(listed);
  made.id = last_id_;
  made.peer_number = peer_number;
  made.rights = rights;
  made.region = memory::registry::pinned(region);
  made.pieces = std::move(pieces);
  return {serial::encoded(engine_.env.identity, made.id, size)};
}

grant_record* grant_table::find(std::uint64_t id) noexcept {
  const auto found = by_id_.find(id);
  return found != by_id_.end() && found->second.state == grant_record::phase::open ? &found->second
                                                                                   : nullptr;
}

void grant_table::revoke(std::uint64_t id, operation* waiting) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) {
    if (waiting != nullptr) engine_.complete(*waiting);
    return;
  }
  grant_record& revoked = found->second;
  if (waiting != nullptr) revoked.revokers.push_back(*waiting);
  end(revoked,
      revoked.revokers.empty() ? grant_record::phase::dropped : grant_record::phase::revoked);
}

void grant_table::end(grant_record& ended, grant_record::phase how) {
  // It stays open meanwhile, so that ending the last access does not destroy the list.
  const grant_record::phase before = std::exchange(ended.state, grant_record::phase::open);
  for (access_under_way& each : ended.under_way) each.forestall();
  ended.state = std::max(before, how);
  on_access_ended(ended);
}

void grant_table::on_access_ended(grant_record& used) {
  if (used.state == grant_record::phase::open || !used.under_way.empty()) return;
  for (operation& waiting : used.revokers) engine_.complete(waiting);
  by_region_.erase({used.region.get(), used.id});
  const std::uint64_t id = used.id;  // The key must outlive the record.
  by_id_.erase(id);
}

grant_record* grant_table::next_of(const memory::region_record& region,
                                   std::uint64_t after) noexcept {
  const auto found = by_region_.upper_bound({&region, after});
  if (found == by_region_.end() || found->first != &region) return nullptr;
  return &by_id_.find(found->second)->second;
}

void grant_table::revoke_all(const memory::region_record& region, grant_record::phase how) {
  std::uint64_t done = 0;
  while (grant_record* next = next_of(region, done)) {
    done = next->id;
    end(*next, how);
  }
}

void grant_table::drop_all() {
  for (auto next = by_id_.begin(); next != by_id_.end();)
    end((next++)->second, grant_record::phase::dropped);
}

// Cutting one access off ends all those of its connection, whatever grants they use.
void grant_table::cut_off(const memory::region_record& region) {
  while (grant_record* left = next_of(region, 0)) left->under_way.front()->cut_off();
}

}  // namespace weft::detail
