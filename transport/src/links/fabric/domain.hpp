#pragma once

#include <deque>
#include <string_view>
#include <system_error>

#include <rdma/fi_domain.h>

#include <weft/transport/environment.hpp>

#include "library.hpp"
#include "links/link.hpp"

namespace weft::transport::fabric {

/// Hears what becomes of the operations of an endpoint.
class endpoint_owner {
 public:
  /// `carried` is still posted. This destroys nothing.
  virtual void on_failed(const memory::fragment& carried, std::error_code why) noexcept = 0;
  /// The size is zero after a failure. Telling `events` may destroy the owner.
  virtual void on_received(memory::fragment& filled, std::size_t size,
                           link_events& events) noexcept = 0;

 protected:
  ~endpoint_owner() = default;
};

/// What the provider knows an operation by. It outlives an endpoint that closes, whose
/// completions may still be queued, so the fragment need not.
struct ticket : fi_context2, memory::list_hook<> {
  memory::fragment* carried = nullptr;  ///< Null once the endpoint has closed.
  endpoint_owner* owner = nullptr;
  bool receives = false;
};

using ticket_list = memory::intrusive_list<ticket>;

/// A provider's domain with its fragments and its tickets: the part that all kinds of endpoint
/// share.
class domain : public link {
 public:
  /// Under FI_MR_ENDPOINT a pooled fragment's descriptor points to this: the slab that it is part
  /// of, which each endpoint registers for itself.
  using unbound_memory = std::span<const std::byte>;

  domain(const domain&) = delete;
  domain& operator=(const domain&) = delete;

  [[nodiscard]] const link_traits& traits() const noexcept final { return traits_; }
  [[nodiscard]] memory::fragment_pools& pools() noexcept final { return pools_; }
  [[nodiscard]] bool needs_registration(memory::access wanted) const noexcept final {
    return wanted == memory::access::local ? demands(FI_MR_LOCAL)
                                           : traits_.direct == direct_way::remote_writes;
  }
  memory::registration register_memory(std::span<const std::byte> bytes, memory::access wanted,
                                       std::error_code& error) final;

  [[nodiscard]] const fi_info& provider() const noexcept { return *provider_; }
  [[nodiscard]] fid_domain* handle() const noexcept { return domain_.get(); }
  [[nodiscard]] fid_fabric& fabric() const noexcept { return *fabric_; }
  [[nodiscard]] environment& env() const noexcept { return environment_; }
  [[nodiscard]] bool sends_datagrams() const noexcept {
    return provider_->ep_attr->type == FI_EP_DGRAM;
  }
  [[nodiscard]] bool binds_regions() const noexcept { return demands(FI_MR_ENDPOINT); }

  [[nodiscard]] owned<fid_mr> open_region(std::span<const std::byte> bytes, memory::access wanted,
                                          std::error_code& error);

  /// Null if there is no memory for one. It belongs in some list, and in the end to `recycle`.
  [[nodiscard]] ticket* take_ticket() noexcept;
  void recycle(ticket& unused) noexcept { free_tickets_.push_front(unused); }

  /// A fragment that holds a copy of `packet`, or null if there is none to be had.
  [[nodiscard]] memory::fragment* copy_of(std::span<const std::byte> packet) noexcept;
  [[nodiscard]] std::size_t copies_left() const noexcept { return copies_.available(); }

  /// The operation with that context has ended, with zero or a positive libfabric error number.
  void complete(void* context, std::size_t size, int error, link_events& events) noexcept;
  /// No completion names these any more.
  void recycle(ticket_list& unused) noexcept { free_tickets_.append(unused); }

  /// Logs a failure that no one path answers for. Of a run of them, one a second.
  void note_failure(std::string_view what, std::error_code why) noexcept;
  /// The same for the result of a call, if it is an error.
  void note_result(std::string_view call, ssize_t result) noexcept {
    if (result < 0) note_failure(call, error_from(static_cast<int>(-result)));
  }
  /// Has the loop poll again soon, since nothing tells when what was lacking can be had.
  void retry_soon() noexcept;

 protected:
  domain(owned_info provider, environment& of_engine);
  ~domain() override = default;

 private:
  [[nodiscard]] bool demands(int region_mode) const noexcept {
    return (provider_->domain_attr->mr_mode & region_mode) != 0;
  }

  environment& environment_;
  owned_info provider_;
  link_traits traits_;
  owned<fid_fabric> fabric_;
  owned<fid_domain> domain_;
  memory::fragment_pools pools_;
  memory::fragment_pool copies_;

  std::deque<ticket> tickets_;
  ticket_list free_tickets_;

  std::error_code last_failure_;
  instant quiet_until_;
  timer retry_{[](void* /*waking_is_all*/) {}, nullptr};
};

}  // namespace weft::transport::fabric
