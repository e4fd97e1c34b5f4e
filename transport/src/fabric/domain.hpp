#pragma once

#include <deque>
#include <optional>

#include <rdma/fi_domain.h>

#include <weft/transport/environment.hpp>

#include "../link.hpp"
#include "wait_set.hpp"

namespace weft::transport::fabric {

/// What the provider knows an operation by. It outlives an endpoint that closes, whose
/// completions may still be queued, so the fragment need not.
struct ticket : fi_context2, memory::list_hook<> {
  memory::fragment* carried = nullptr;  ///< Null once the endpoint has closed.
  port* receiver = nullptr;
};

using ticket_list = memory::intrusive_list<ticket>;

/// A provider's domain with its one completion queue and its fragments: the part that all kinds
/// of endpoint share.
class domain : public link {
 public:
  domain(const domain&) = delete;
  domain& operator=(const domain&) = delete;

  [[nodiscard]] const link_traits& traits() const noexcept final { return traits_; }
  [[nodiscard]] memory::fragment_pools& pools() noexcept final { return pools_; }
  [[nodiscard]] bool needs_registration(memory::access wanted) const noexcept final {
    return wanted != memory::access::local || (provider_->domain_attr->mr_mode & FI_MR_LOCAL) != 0;
  }
  memory::registration register_memory(std::span<const std::byte> bytes, memory::access wanted,
                                       std::error_code& error) final;

  [[nodiscard]] const fi_info& provider() const noexcept { return *provider_; }
  [[nodiscard]] fid_domain* handle() const noexcept { return domain_.get(); }
  [[nodiscard]] fid* completions() const noexcept { return &queue_->fid; }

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

  /// Sends a packet that nobody waits on, if there is room.
  void send_copy(fid_ep& endpoint, fi_addr_t to, std::span<const std::byte> packet,
                 ticket_list& posted) noexcept;

  /// Posts one receive fragment. False if there is none, or no room for it.
  bool post_receive(fid_ep& endpoint, ticket_list& posted, port* receiver);

  /// The endpoint that these were posted to has closed. Releases the fragments of no peer.
  void abandon(ticket_list& posted) noexcept;

 protected:
  domain(owned_info provider, const link_traits& traits, environment& of_engine,
         descriptor_set& wakers);
  ~domain() override = default;

  /// Reads the queue once, and returns how many completions it gave.
  std::size_t read_completions(link_events& events);
  /// A receive fragment has left the provider.
  virtual void on_received(port* /*receiver*/) noexcept {}

  [[nodiscard]] environment& shared() const noexcept { return environment_; }
  [[nodiscard]] wait_set& waits() noexcept { return waits_; }

 private:
  ticket& take_ticket();
  void complete(void* context, std::optional<std::size_t> size, link_events& events);

  environment& environment_;
  owned_info provider_;
  link_traits traits_;
  wait_set waits_;
  owned<fid_domain> domain_;
  owned<fid_cq> queue_;
  memory::fragment_pools pools_;
  memory::fragment_pool copies_;

  std::deque<ticket> tickets_;
  ticket_list free_tickets_;
  ticket_list abandoned_tickets_;
};

}  // namespace weft::transport::fabric
