#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "handshake/answerer.hpp"
#include "packet_session.hpp"

namespace weft::transport {

/// The side of a session that was dialled. When the path breaks, it waits to be dialled again.
class accepted_session final : public packet_session {
 public:
  /// The sessions that can be resumed, by the number that their dialler drew.
  using directory = std::unordered_map<std::uint64_t, accepted_session*>;

  accepted_session(path_table& paths, directory& resumable, const introduction& hello);
  ~accepted_session() override;

  /// Whether its hello is from the same dialler, and newer than any that was welcomed.
  [[nodiscard]] bool resumed_by(const answerer& proven) const noexcept;

  /// Ends the handshake and takes over its path, in place of any other.
  void welcome(answerer& proven, const agreement& terms);

 private:
  bool on_packet(memory::fragment& arrived, const packet& parsed) override;
  void on_path_lost() override;
  void on_end() noexcept override;
  void await_dialler();

  directory& resumable_;
  introduction hello_;
  std::shared_ptr<port> port_;  // Stays open for the dialler, even after its listener has gone.
  packet_header welcome_header_;
  signature welcome_signature_{};
  unsigned waited_ticks_ = 0;
  timer wait_ticker_ = timer::calling<&accepted_session::await_dialler>(this);
};

}  // namespace weft::transport
