#pragma once

#include <deque>
#include <optional>

#include <rdma/fi_domain.h>

#include <weft/transport/environment.hpp>

#include "../link.hpp"
#include "library.hpp"

namespace weft::transport::fabric {

/// What the provider knows an operation by. It outlives an endpoint that closes, whose
/// completions may still be queued, so the fragment need not.
struct ticket : fi_context2, memory::list_hook<> {
  memory::fragment* carried = nullptr;  ///< Null once the endpoint has closed.
  port* receiver = nullptr;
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
    return wanted != memory::access::local || demands(FI_MR_LOCAL);
  }
  memory::registration register_memory(std::span<const std::byte> bytes, memory::access wanted,
                                       std::error_code& error) final;

  [[nodiscard]] const fi_info& provider() const noexcept { return *provider_; }
  [[nodiscard]] fid_domain* handle() const noexcept { return domain_.get(); }
  [[nodiscard]] fid_fabric& fabric() const noexcept { return *fabric_; }
  [[nodiscard]] environment& shared() const noexcept { return environment_; }
  [[nodiscard]] bool sends_datagrams() const noexcept {
    return provider_->ep_attr->type == FI_EP_DGRAM;
  }
  [[nodiscard]] bool binds_regions() const noexcept { return demands(FI_MR_ENDPOINT); }

  [[nodiscard]] owned<fid_mr> open_region(std::span<const std::byte> bytes, memory::access wanted,
                                          std::error_code& error);

  /// Posts `carried` by calling `start` with its context, and notes that in `posted`. Returns what
  /// `start` returns.
  template <class Start>
  ssize_t post(memory::fragment& carried, ticket_list& posted, Start start) {
    ticket& taken = take_ticket();
    const ssize_t result = start(static_cast<fi_context2*>(&taken));
    carried.posted = result == 0;
    taken.carried = &carried;
    (carried.posted ? posted : free_tickets_).push_back(taken);
    return result;
  }

  /// A fragment that holds a copy of `packet`, or null if there is none to be had.
  [[nodiscard]] memory::fragment* copy_of(std::span<const std::byte> packet) noexcept;
  [[nodiscard]] std::size_t copies_left() const noexcept { return copies_.available(); }

  /// The operation with that context has ended, with a size unless it failed.
  void complete(void* context, std::optional<std::size_t> size, link_events& events);
  /// No completion names these any more.
  void recycle(ticket_list& unused) noexcept { free_tickets_.append(unused); }

 protected:
  domain(owned_info provider, environment& of_engine);
  ~domain() override = default;

  /// A receive fragment has left the provider.
  virtual void on_received(port* /*receiver*/) noexcept {}

 private:
  [[nodiscard]] bool demands(int region_mode) const noexcept {
    return (provider_->domain_attr->mr_mode & region_mode) != 0;
  }
  ticket& take_ticket();

  environment& environment_;
  owned_info provider_;
  link_traits traits_;
  owned<fid_fabric> fabric_;
  owned<fid_domain> domain_;
  memory::fragment_pools pools_;
  memory::fragment_pool copies_;

  std::deque<ticket> tickets_;
  ticket_list free_tickets_;
};

}  // namespace weft::transport::fabric
