#pragma once

#include <cstdint>
#include <memory_resource>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <weft/detail/operation.hpp>
#include <weft/memory/registry.hpp>
#include <weft/remote_handle.hpp>

#include "loop/runtime.hpp"

namespace weft::detail {

/// An access that a peer is making to a loan. Its hook is for the grant's list.
class access_under_way : public memory::list_hook<access_under_way> {
 public:
  /// Ends it if its bytes have not been asked for yet.
  virtual void forestall() = 0;
  /// Ends it now, with its connection.
  virtual void cut_off() = 0;

 protected:
  ~access_under_way() = default;
};

/// The engine's side of a `grant`.
struct grant_record {
  enum class phase : std::uint8_t {
    open,
    revoked,  ///< The application waits, and leaves the memory alone meanwhile.
    dropped,  ///< It does not.
  };

  struct piece {
    std::uint64_t end;  ///< Counted from the start of the grant.
    part bytes;
  };

  /// Appends the memory that `wanted` names to `parts`. False if it is out of bounds.
  [[nodiscard]] bool resolve(extent wanted, std::pmr::vector<part>& parts) const;

  std::uint64_t id = 0;
  std::uint64_t peer_number = 0;  ///< A connection's serial number.
  access rights{};
  phase state = phase::open;
  memory::registry::pin region;
  std::vector<piece> pieces;
  memory::intrusive_list<access_under_way, access_under_way> under_way;
  memory::intrusive_list<operation> revokers;
};

/// All that an engine has lent. A grant is forgotten once it is no longer open and nothing uses it.
class grant_table {
 public:
  explicit grant_table(runtime& engine) noexcept : engine_{engine} {}

  /// `parts` lie within the region.
  [[nodiscard]] remote_handle lend(memory::region_record& region, std::uint64_t peer_number,
                                   access rights, std::span<const extent> parts);
  /// Null unless it is open.
  [[nodiscard]] grant_record* find(std::uint64_t id) noexcept;

  /// `waiting`, if any, completes when nothing uses the grant.
  void revoke(std::uint64_t id, operation* waiting);
  void revoke_all(const memory::region_record& region, grant_record::phase how);
  void drop_all();
  /// Disconnects the peers that are accessing `region`, none of whose grants is open.
  void cut_off(const memory::region_record& region);

  /// An access has left `used.under_way`.
  void on_access_ended(grant_record& used);

 private:
  void end(grant_record& ended, grant_record::phase how);
  /// The region's grant with the lowest id above `after`, or null.
  [[nodiscard]] grant_record* next_of(const memory::region_record& region,
                                      std::uint64_t after) noexcept;

  runtime& engine_;
  std::set<std::pair<const memory::region_record*, std::uint64_t>> by_region_;
  std::unordered_map<std::uint64_t, grant_record> by_id_;
  std::uint64_t last_id_ = 0;
};

}  // namespace weft::detail
