#pragma once

#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include <weft/detail/connecting.hpp>
#include <weft/transport/address.hpp>

namespace weft::detail {

class core;

/// The work of one connect: look the host up, then try its addresses in turn.
class dialling : public std::enable_shared_from_this<dialling> {
 public:
  dialling(core& engine, connect_operation& connect) noexcept
      : engine_{engine}, connect_{&connect} {}

  void begin() noexcept;
  /// Nothing more is heard of it.
  void abandon();

  void on_looked_up(std::vector<std::string> hosts, std::error_code error);
  void on_connected(lease_ptr peer);
  void on_failed(std::error_code why) noexcept;

 private:
  core& engine_;
  connect_operation* connect_;
  transport::address remote_;
  std::vector<std::string> untried_;  // Last first.
  connection* trying_ = nullptr;
};

}  // namespace weft::detail
