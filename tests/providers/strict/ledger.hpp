#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include <rdma/fi_domain.h>

namespace weft::strict {

struct region {
  std::span<const std::byte> bytes;
  std::uint64_t rights = 0;
  std::uint64_t key = 0;
  std::uint64_t requested_key = 0;
  const fid* domain = nullptr;
  const fid* bound_to = nullptr;
  bool enabled = false;
};

struct operation {
  const fid* endpoint = nullptr;
  std::uint64_t right = 0;  ///< FI_SEND, FI_RECV or FI_WRITE.
  std::span<const std::byte> bytes;
  const void* descriptor = nullptr;
  fi_addr_t to = FI_ADDR_UNSPEC;
  void* context = nullptr;
};

/// The regions, endpoints and posted operations of the process, and the rules that relate them.
/// A region's descriptor is the address of its `fid`. Every call aborts if it breaks a rule.
class ledger {
 public:
  [[nodiscard]] static ledger& get();

  void open_region(const fid* id, const region& opened);
  void bind_region(const fid* id, const fid* endpoint);
  void enable_region(const fid* id);
  void close_region(const fid* id);

  void open_endpoint(const fid* id, const fid* domain);
  void bind_names(const fid* endpoint, const fid* vector);
  void close_endpoint(const fid* id);
  void remove_name(const fid* vector, fi_addr_t name);

  void post(const operation& started);
  /// Only a region of this process can be checked. The TCP provider guards the others.
  void check_target(std::uint64_t key, std::uint64_t address, std::size_t size);
  /// The operation has completed, or was not taken after all.
  void finish(void* context);

 private:
  struct endpoint_record {
    const fid* domain = nullptr;
    const fid* names = nullptr;
  };
  struct posted : operation {
    std::vector<std::byte> head;  // The first bytes of what is being sent, where headers are.
  };

  void check_descriptor(const operation& started) const;

  std::mutex guard_;
  std::map<const void*, region> regions_;
  std::map<const fid*, endpoint_record> endpoints_;
  std::multimap<void*, posted> posted_;
};

}  // namespace weft::strict
