// A perfect network in memory, on virtual time. Faults come from `options::faults`, as on a real
// one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include <weft/transport/environment.hpp>

#include "links/link.hpp"

namespace weft::test {

class medium {
 public:
  enum class flavour : std::uint8_t {
    stream,    ///< As TCP: lossless connections that take bodies.
    rdma,      ///< As verbs: lossless connections that take remote writes.
    datagram,  ///< As UDP.
  };

  explicit medium(flavour chosen) noexcept : kind{chosen} {}

  [[nodiscard]] std::unique_ptr<transport::link> open_link(transport::environment& of_engine);

  [[nodiscard]] transport::link_traits traits() const noexcept;

  /// When the next thing arrives at an engine that is being polled, or `instant::max()`.
  [[nodiscard]] transport::instant next_arrival() const noexcept;

  /// Breaks the connection that `choice` picks, if there is any. What is on its way is lost.
  void cut(std::uint64_t choice, bool tell_both);
  /// Has the next send on the stream that `choice` picks fail as in libfabric's TCP provider. Only
  /// some of it leaves, what follows takes the place of the rest, and its sender hears of it late.
  void fail_send(std::uint64_t choice);
  /// Delivers a datagram to `port`, as if from nowhere.
  void deliver(std::uint16_t port, std::vector<std::byte> packet);

  const flavour kind;
  transport::instant now{std::chrono::seconds{1}};
  transport::duration latency = std::chrono::microseconds{5};
  /// Sees, and may change, each packet on its way to a port, or on a connection to port 0. False
  /// drops it.
  std::function<bool(std::uint16_t port, std::vector<std::byte>& packet)> filter;
  /// A remote write outside registered memory is dropped, as by a device, and is no fault of
  /// weft's.
  bool has_rogues = false;
  std::uint64_t failed_sends = 0;

 private:
  class station;
  class endpoint;
  class wire_end;
  class datagram_path;
  struct wire;

  std::vector<station*> stations_;
  std::map<std::uint16_t, endpoint*> ports_;
  std::vector<std::weak_ptr<wire>> wires_;
  std::uint16_t next_port_ = 1;
};

}  // namespace weft::test
