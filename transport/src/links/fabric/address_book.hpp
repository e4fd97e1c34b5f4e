#pragma once

#include <map>

#include "endpoint.hpp"
#include "endpoint_name.hpp"

namespace weft::transport::fabric {

/// A remote endpoint, which all the paths that lead there share.
///
/// A send on FI_EP_RDM cannot be taken back, and the endpoint outlives the path. So what the
/// provider is given is a copy, which belongs to this and not to the path.
class destination final : memory::fragment_owner {
 public:
  destination(domain& device, fi_addr_t index) noexcept : device_{device}, index_{index} {}
  destination(const destination&) = delete;
  destination& operator=(const destination&) = delete;
  ~destination();

  /// False if there is no room for now. A packet that is refused for good counts as lost.
  /// `path` is a number that tells apart the paths which lead here.
  bool send(endpoint& from, std::uint64_t path, std::span<const std::byte> packet) noexcept;

 private:
  friend class address_book;

  [[nodiscard]] bool has_room_for(std::uint64_t path) const noexcept;
  ssize_t post_copy(endpoint& from, std::uint64_t path, std::span<const std::byte> packet) noexcept;
  void on_sent(memory::fragment& copy) override;

  domain& device_;
  fi_addr_t index_;
  memory::intrusive_list<memory::fragment> copies_;  // Each has its path as its `sequence`.
  std::size_t copy_count_ = 0;
  instant refusing_since_ = instant::max();
  std::size_t paths_ = 0;
  bool used_lately_ = false;
};

/// An address vector, with each name in it once. It must outlive the endpoint that it is bound to.
///
/// Removing a name closes the connection that a reliable provider keeps behind it, whoever else
/// has inserted it. So a name stays until its last path has gone and its last words have left.
class address_book {
 public:
  explicit address_book(domain& device);

  [[nodiscard]] fid& id() const noexcept { return vector_->fid; }
  [[nodiscard]] std::size_t size() const noexcept { return known_.size(); }

  /// Each call is paired with one of `leave`. Throws `std::system_error`.
  [[nodiscard]] destination& enter(const endpoint_name& name);
  void leave(const endpoint_name& name) noexcept;

 private:
  using table = std::map<return_address, destination>;

  table::iterator remove(table::iterator unused) noexcept;
  void sweep();

  domain& device_;
  owned<fid_av> vector_;
  table known_;
  timer sweeper_ = timer::calling<&address_book::sweep>(this);
};

}  // namespace weft::transport::fabric
