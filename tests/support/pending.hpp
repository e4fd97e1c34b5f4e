// weft's operations as plain calls, so that a test reads from top to bottom and compiles quickly.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>
#include <vector>

#include <asio/cancellation_signal.hpp>

#include <weft/weft.hpp>

namespace weft::test {

using namespace std::chrono_literals;

struct outcome {
  int completions = 0;
  std::error_code error;
  receipt got;
  message owned;
  arrival probed;
  peer connected;
  asio::cancellation_signal signal;
};

/// An operation that has been started.
class pending {
 public:
  [[nodiscard]] bool done() const noexcept { return state_->completions > 0; }
  void cancel() const { state_->signal.emit(asio::cancellation_type::terminal); }
  outcome* operator->() const noexcept { return state_.get(); }
  outcome& operator*() const noexcept { return *state_; }

  /// The completion handler of any operation.
  struct handler {
    using cancellation_slot_type = asio::cancellation_slot;
    [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept {
      return state->signal.slot();
    }
    void operator()(std::error_code error) const;
    void operator()(std::error_code error, receipt got) const;
    void operator()(std::error_code error, message owned) const;
    void operator()(std::error_code error, arrival probed) const;
    void operator()(std::error_code error, peer connected) const;

    std::shared_ptr<outcome> state;
  };
  [[nodiscard]] handler completion() const { return {state_}; }

 private:
  std::shared_ptr<outcome> state_ = std::make_shared<outcome>();
};

using limit = std::chrono::nanoseconds;
inline constexpr limit forever = limit::max();

pending send(const peer& to, std::uint64_t tag, std::span<const std::byte> data,
             limit within = forever);
/// `text` must be a literal, or outlive the send.
pending send(const peer& to, std::uint64_t tag, std::string_view text);
pending send(const peer& to, std::uint64_t tag, const std::vector<asio::const_buffer>& parts);
pending receive(const receiver& from, match wanted, std::span<std::byte> space,
                limit within = forever);
pending receive(const receiver& from, match wanted, const std::vector<asio::mutable_buffer>& parts);
pending receive(const receiver& from, match wanted);
pending probe(const receiver& from, match wanted);
pending read(arrival& probed, std::span<std::byte> space);
pending read(arrival& probed);
pending read(const peer& from, const remote_handle& granted, extents remote,
             const std::vector<asio::mutable_buffer>& local);
pending write(const peer& to, const remote_handle& granted, extents remote,
              const std::vector<asio::const_buffer>& local,
              std::optional<notification> notice = {});
pending revoke(const grant& revoked);
pending release(region& released);
pending flush(const peer& to);
pending close(const peer& closed);
pending wait_closed(const peer& watched);
pending connect(const engine& from, std::string_view address);
pending accept(const listener& at);

}  // namespace weft::test
