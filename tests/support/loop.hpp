// Engines on one thread, connected over the transport under test.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include <asio/io_context.hpp>

#include "pattern.hpp"
#include "pending.hpp"

namespace weft::test {

/// The scheme in WEFT_TEST_TRANSPORT, or else tcp.
[[nodiscard]] std::string transport_under_test();
/// Whether it is an ofi+ provider of which `weft::info` says `words`.
[[nodiscard]] bool is_described_as(std::string_view words);
/// Whether its peers each have a connection, which can be refused or reset. An ofi+ provider has
/// if it is used on FI_EP_MSG.
[[nodiscard]] bool has_connections();
/// Whether dialling an address where nobody listens is refused. Otherwise it times out.
[[nodiscard]] bool tells_of_refusal();
/// Where to listen on it, on this host alone and apart from any other test.
[[nodiscard]] std::string fresh_address();

/// The peer timeout of the tests that wait for it to pass.
inline constexpr std::chrono::seconds short_timeout{1};

/// The bound that the contract puts on noticing a peer that fell silent at `since`.
[[nodiscard]] inline bool within_twice_the_timeout(std::chrono::steady_clock::time_point since) {
  return std::chrono::steady_clock::now() - since < 2 * short_timeout;
}

[[nodiscard]] options impatient();
[[nodiscard]] options smallest_legal();

inline const std::error_code aborted = asio::error::operation_aborted;
inline const std::error_code eof = asio::error::eof;
inline const std::error_code success;

struct loop {
  /// Runs handlers until `holds`. Throws if that takes so long that something must be hanging.
  void until(const std::function<bool()>& holds);
  void run_for(limit time);

  /// Runs handlers until the operation has completed, and returns its error.
  std::error_code ended(const pending& operation);
  /// The same, but throws unless it succeeded.
  pending finish(const pending& operation);
  /// The text of the next matching message.
  std::string next_text(const receiver& from, match wanted = any_tag);

  asio::io_context io{1};
};

/// Two engines, `near` having dialled `far`. `a` is the near engine's handle, and `b` the far
/// one's.
struct two_engines : loop {
  two_engines() : two_engines{options{}} {}
  explicit two_engines(const options& both) : two_engines{both, both} {}
  two_engines(const options& of_near, const options& of_far);

  /// Until the far engine has heard all that the near one has said, and the near one its answers.
  void settle();

  std::optional<engine> near;
  std::optional<engine> far;
  listener port;
  peer a;
  peer b;
};

}  // namespace weft::test
