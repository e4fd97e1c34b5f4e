#pragma once

#include <list>
#include <memory>
#include <unordered_map>

#include <weft/transport/network.hpp>

#include "accepted_session.hpp"
#include "handshake/answerer.hpp"
#include "handshake/path_table.hpp"

namespace weft::transport {

/// Sessions over any link: passes the link's events to their routes, and decides who gets in.
class packet_network final : public network, link_events, answerer::owner {
 public:
  packet_network(environment& env, std::unique_ptr<link> carrier)
      : paths_{env, std::move(carrier)} {}

  std::unique_ptr<listening> listen(const address& local, session_acceptor& acceptor) override;
  std::unique_ptr<session> dial(const address& remote) override;
  bool poll() override { return paths_.carrier->poll(*this); }
  bool prepare_to_sleep() override;
  [[nodiscard]] bool greeting() const noexcept override { return !handshakes_.empty(); }
  [[nodiscard]] pool_usage pools() const noexcept override;

 private:
  class open_port;

  bool wants_path(path_token token) noexcept override;
  void on_accepted(port& at, path_token token, std::unique_ptr<path> accepted) noexcept override;
  void on_connected(path_token token) noexcept override;
  void on_broken(path_token token, std::error_code why) noexcept override;
  void on_packet(memory::fragment& arrived, port* at) noexcept override;
  void on_body(path_token token) noexcept override;
  route* answer_hello(const packet& parsed, port& at) noexcept;
  void note_failure(std::error_code why) const noexcept;

  void trim_pools();

  void on_proven(answerer& done, const agreement& terms) override;
  void on_abandoned(answerer& done) override;

  path_table paths_;
  std::unordered_map<const port*, session_acceptor*> acceptors_;
  accepted_session::directory resumable_;
  std::list<answerer> handshakes_;  // Oldest first.
  timer trimmer_ = timer::calling<&packet_network::trim_pools>(this);
};

}  // namespace weft::transport
