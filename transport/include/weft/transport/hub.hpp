#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <weft/transport/network.hpp>

namespace weft::transport {

/// The networks of one engine, each opened when an address first names it.
class hub {
 public:
  /// Opens the network for the scheme of `first`, or throws `std::system_error`.
  using opener = std::function<std::unique_ptr<network>(const first_use& first, environment&)>;

  hub(environment& env, opener open) : environment_{env}, open_{std::move(open)} {}

  /// As in `network`.
  [[nodiscard]] std::unique_ptr<listening> listen(const address& local, session_acceptor& acceptor);
  [[nodiscard]] std::unique_ptr<session> dial(const address& remote);
  bool poll() { return networks_.size() == 1 ? networks_.front().opened->poll() : poll_several(); }
  [[nodiscard]] bool prepare_to_sleep();
  [[nodiscard]] bool greeting() const noexcept;
  [[nodiscard]] pool_usage pools() const noexcept;

  /// Closes every network. No session or listening may be left.
  void close() noexcept { networks_.clear(); }

 private:
  struct entry {
    std::string scheme;
    std::unique_ptr<network> opened;
    instant last_active{};
    instant last_polled{};
  };

  network& network_for(const first_use& wanted);
  bool poll_several();

  environment& environment_;
  opener open_;
  std::vector<entry> networks_;
  instant ring_last_active_;
};

}  // namespace weft::transport
