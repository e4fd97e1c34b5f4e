#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include <weft/detail/connecting.hpp>
#include <weft/transport/hub.hpp>

#include "peer_table.hpp"

namespace weft::detail {

/// A listener's port, and the peers and accepts that wait for each other there.
class acceptor final : transport::session_acceptor {
 public:
  /// Throws `std::system_error`.
  acceptor(runtime& engine, peer_table& peers, transport::hub& networks,
           const transport::address& local);
  acceptor(const acceptor&) = delete;
  acceptor& operator=(const acceptor&) = delete;
  ~acceptor();

  [[nodiscard]] transport::address bound() const { return port_->bound(); }
  void start(accept_operation& accept);

 private:
  // A server that uses only any-peer receives never accepts. Past this many waiting peers, those
  // that have ended with nothing unread are forgotten.
  static constexpr std::size_t most_kept = 1024;

  bool has_room() override;
  void accept(std::unique_ptr<transport::session> dialled) override;

  runtime& engine_;
  peer_table& peers_;
  std::list<lease_ptr> unaccepted_;
  std::size_t prune_at_ = most_kept;
  memory::intrusive_list<operation> accepts_;
  std::unique_ptr<transport::listening> port_;
};

}  // namespace weft::detail
