#pragma once

#include <memory>
#include <optional>

#include "handshake.hpp"
#include "path_table.hpp"

namespace weft::transport {

/// The dialling side of one handshake.
class dialler final : route {
 public:
  /// Hears the result once, and may destroy the dialler then.
  class owner {
   public:
    virtual void on_welcomed(std::unique_ptr<path_entry> opened, const agreement& terms) = 0;
    virtual void on_dial_failed(std::error_code why) = 0;

   protected:
    ~owner() = default;
  };

  struct request {
    std::uint64_t session;
    std::uint32_t attempt;
    std::uint64_t expected;                 ///< The first of the peer's packets that we lack.
    std::optional<std::uint64_t> identity;  ///< When resuming, who must answer.
  };

  /// Throws `std::system_error` if the link cannot even start.
  dialler(path_table& paths, const address& remote, const request& wanted, owner& waiting);

 private:
  void on_connected() override;
  void on_broken(std::error_code why) override;
  bool on_packet(memory::fragment& arrived, const packet& parsed) override;

  void on_challenge(const packet& parsed);
  void on_welcome(const packet& parsed);
  void time_answer() noexcept;
  void speak();
  void send_hello();
  void send_proof();

  path_table& paths_;
  owner& owner_;
  request request_;
  transcript said_;
  std::unique_ptr<path_entry> path_;
  std::optional<std::uint32_t> packet_bytes_;  // Known once the challenge has come.
  instant asked_at_;
  duration quickest_answer_ = duration::max();
  unsigned repeats_ = 0;
  timer repeater_ = timer::calling<&dialler::speak>(this);
};

}  // namespace weft::transport
