#pragma once

#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include <weft/detail/connecting.hpp>
#include <weft/transport/hub.hpp>

#include "loop/scheduler.hpp"
#include "peer_table.hpp"

namespace weft::detail {

/// The work of one connect: look the host up, then try its addresses in turn.
class connector final : public std::enable_shared_from_this<connector>, dial_observer {
 public:
  connector(scheduler& engine, peer_table& peers, transport::hub& networks,
            connect_operation& connect) noexcept
      : engine_{engine}, peers_{peers}, networks_{networks}, connect_{&connect} {}

  void begin() noexcept;
  /// Nothing more is heard of it.
  void abandon();

 private:
  void on_looked_up(std::vector<std::string> hosts, std::error_code error);
  void on_connected(lease_ptr peer) override;
  void on_failed(std::error_code why) noexcept override;

  scheduler& engine_;
  peer_table& peers_;
  transport::hub& networks_;
  connect_operation* connect_;
  transport::address remote_;
  std::vector<std::string> untried_;  // Last first.
  connection* trying_ = nullptr;
};

}  // namespace weft::detail
