#pragma once

#include <memory>

#include <weft/transport/session.hpp>

#include "handshake/handshake.hpp"
#include "handshake/path_table.hpp"
#include "reliable/fragment_supply.hpp"
#include "reliable/receive_queue.hpp"
#include "reliable/send_queue.hpp"

namespace weft::transport {

/// A session over the paths of a link. It keeps every packet until the peer acknowledges it, so
/// the same means repair a lost packet and a lost path. How it comes by its paths is left to
/// `dialled_session` and `accepted_session`.
class packet_session : public session, protected route, memory::fragment_owner {
 public:
  [[nodiscard]] session_counters counters() const noexcept final;
  [[nodiscard]] std::size_t packet_bytes() const noexcept final {
    return traits_.packet_bytes - header_bytes - end_mark_bytes(traits_);
  }
  [[nodiscard]] std::size_t burst_packets() const noexcept final { return traits_.burst_packets; }
  [[nodiscard]] std::size_t largest_reserve() const noexcept final { return pools_.max.cap(); }
  [[nodiscard]] bool reserve(std::size_t packets) final;
  [[nodiscard]] std::span<std::byte> begin_packet(std::size_t bytes, priority kind) final;
  void send_packet(std::size_t used_bytes, bool more_follow) final;
  [[nodiscard]] std::uint64_t sent() const noexcept final {
    return outgoing_.next_sequence() - first_sequence;
  }
  [[nodiscard]] std::uint64_t departed() const noexcept final {
    return outgoing_.transmitted_end() - first_sequence;
  }
  [[nodiscard]] std::uint64_t acknowledged() const noexcept final;
  void solicit_acknowledgement() final;
  [[nodiscard]] direct_way direct() const noexcept final { return traits_.direct; }
  [[nodiscard]] std::size_t least_direct_bytes() const noexcept final {
    return traits_.least_direct_bytes;
  }
  [[nodiscard]] memory::registrar* direct_access() noexcept final;
  [[nodiscard]] placement place(std::span<const std::byte> bytes,
                                memory::remote_address target) final;
  [[nodiscard]] bool receive_body(std::span<std::byte> space) noexcept final;
  [[nodiscard]] bool awaits_body() const noexcept final { return !body_space_.empty(); }
  [[nodiscard]] std::span<const std::byte> next_packet() final;
  void answer_now() final;
  void end_turn() final;
  void finish() final;

 protected:
  explicit packet_session(path_table& paths);

  /// Carries on over `opened`, from the first packet that the peer lacks.
  void attach(std::unique_ptr<path_entry> opened, const agreement& terms);
  void detach() noexcept;
  /// The path broke, and has been detached.
  virtual void on_path_lost() = 0;

  bool on_packet(memory::fragment& arrived, const packet& parsed) override;
  void probe() final;
  /// Sends a packet that asks for no answer.
  void say_something();
  void on_end() noexcept override;

  [[nodiscard]] path_table& paths() const noexcept { return paths_; }
  [[nodiscard]] const path_entry* current_path() const noexcept { return path_.get(); }
  [[nodiscard]] std::uint64_t expected() const noexcept { return incoming_.seen().expected(); }

 private:
  void on_broken(std::error_code why) final;
  void on_body() final;
  void on_sent(memory::fragment& sent) final;
  [[nodiscard]] std::error_code cause_of_stall() const noexcept final;

  void agree_on(const agreement& terms);
  bool must_hold_back() noexcept;
  [[nodiscard]] bool shows_a_gap(const packet_header& header) const noexcept;
  void regulate_path() noexcept;
  void post_body() noexcept;
  bool take_frames(memory::fragment& arrived, const packet& parsed);
  bool take_acknowledgement(std::uint32_t peer_expects, std::span<const std::byte> ranges);
  void transmit();
  bool transmit(memory::fragment& outgoing);
  bool post_packet(memory::fragment& outgoing, packet_kind kind, bool ask);
  void send_signal();
  void on_alarm();
  void on_long_wait();

  path_table& paths_;
  memory::fragment_pools& pools_;
  std::unique_ptr<path_entry> path_;
  link_traits traits_;  // The link's, less what the handshake took away.

  fragment_supply supply_;
  memory::fragment* building_ = nullptr;
  memory::fragment* its_body_ = nullptr;
  send_queue outgoing_;
  send_queue::fragment_list still_posted_;  // Acknowledged, but the link has yet to let go.
  std::uint64_t solicited_ = 0;             // The value of `sent()` at the last solicitation.
  unsigned writes_posted_ = 0;
  bool finishing_ = false;

  receive_queue incoming_{pools_.set_aside};
  bool body_announced_ = false;
  std::span<std::byte> body_space_;      // Empty until the reader has come to the announcement.
  instant answer_due_ = instant::max();  // When an acknowledgement must leave on its own.
  bool holding_back_ = false;
  bool ask_due_ = false;
  memory::fragment* signal_ = nullptr;  // There is one, so the link never holds more of them.

  std::error_code broke_with_ = std::make_error_code(std::errc::connection_reset);
  session_counters counters_;
  timer relief_timer_ = timer::calling<&packet_session::on_long_wait>(this);
  timer alarm_ = timer::calling<&packet_session::on_alarm>(this);
};

}  // namespace weft::transport
