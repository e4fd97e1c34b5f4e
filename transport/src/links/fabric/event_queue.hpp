#pragma once

#include <optional>

#include "links/link.hpp"
#include "wait_set.hpp"

namespace weft::transport::fabric {

struct connection_event {
  enum class kind : std::uint8_t { requested, connected, broken };

  kind what;
  fid* subject;  ///< Null if the queue itself has failed.
  owned_info request{};
  std::optional<path_token> token{};  ///< What a request carried.
  std::error_code error{};
};

/// The comings and goings of connections.
class event_queue {
 public:
  explicit event_queue(wait_set& waits);

  [[nodiscard]] fid* id() const noexcept { return &queue_->fid; }
  [[nodiscard]] std::optional<connection_event> read() noexcept;
  [[nodiscard]] bool empty() const noexcept;

 private:
  fid_eq* queue_ = nullptr;  // The wait set owns it.
};

}  // namespace weft::transport::fabric
