#pragma once

#include <cstddef>

#include "endpoint.hpp"

namespace weft::transport::fabric {

/// A shared receive context: the receive fragments that all the connections of a link draw on.
///
/// They are used in rotation, so under load few are posted and they stay in the cache. But a peer
/// that stalls mid-packet holds one, unseen. So after a quiet spell there is one for every path,
/// and stalled peers hold up the others no longer than that.
class shared_receives final : endpoint_owner {
 public:
  /// Throws `std::system_error`.
  explicit shared_receives(completion_queue& completions);

  [[nodiscard]] fid& id() const noexcept { return context_.get()->fid; }

  void on_path_added() noexcept { ++paths_; }
  void on_path_removed() noexcept { --paths_; }
  void replenish() noexcept;

 private:
  void on_failed(const memory::fragment& carried, std::error_code why) noexcept override;
  void on_received(memory::fragment& filled, std::size_t size,
                   link_events& events) noexcept override;

  [[nodiscard]] std::size_t in_use() const noexcept;
  void post_up_to(std::size_t wanted) noexcept;
  void on_quiet_timer() noexcept;

  domain& device_;
  endpoint context_;
  std::size_t paths_ = 0;
  bool received_lately_ = false;
  timer quiet_timer_ = timer::calling<&shared_receives::on_quiet_timer>(this);
};

}  // namespace weft::transport::fabric
