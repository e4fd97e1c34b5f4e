#pragma once

#include <optional>

#include "handshake/dialler.hpp"
#include "packet_session.hpp"

namespace weft::transport {

/// The side of a session that dials, and dials again when the path breaks.
class dialled_session final : public packet_session, dialler::owner {
 public:
  /// Throws `std::system_error` if the link cannot even start.
  dialled_session(path_table& paths, address remote);
  ~dialled_session() override;

 private:
  void on_welcomed(std::unique_ptr<path_entry> opened, const agreement& terms) override;
  void on_dial_failed(std::error_code why) override;
  void on_path_lost() override;
  void on_end() noexcept override;

  void dial();
  void redial();
  void await_welcome();
  void check_silence();

  address remote_;
  dialler::request request_;
  std::optional<dialler> dialler_;
  unsigned failures_ = 0;
  unsigned opening_ticks_ = 0;
  std::uint64_t progress_at_check_ = UINT64_MAX;
  timer silence_timer_ = timer::calling<&dialled_session::check_silence>(this);
  timer opening_ticker_ = timer::calling<&dialled_session::await_welcome>(this);
  timer redial_timer_ = timer::calling<&dialled_session::redial>(this);
};

}  // namespace weft::transport
