#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include <asio/cancellation_signal.hpp>

#include <weft/job.hpp>

namespace weft::detail {

/// The connections of one rank while they are being made. Of two ranks the higher dials, proves the
/// secret of the other's address, and then says which rank it is.
class mesh : public std::enable_shared_from_this<mesh> {
 public:
  struct destination {
    std::size_t rank;
    std::string address;
    std::string secret;
    std::error_code error{};  ///< Why dialling it failed.
  };

  class observer {
   public:
    /// Every destination of a `dial` has been tried.
    virtual void on_dialled(std::vector<destination> failed) = 0;
    virtual void on_higher_rank_connected() = 0;
    virtual void on_rank_lost(std::error_code why) = 0;

   protected:
    ~observer() = default;
  };

  mesh(engine_ref of_engine, observer& told) noexcept
      : engine_{std::move(of_engine)}, told_{&told} {}

  /// Returns the address that was bound. Throws `std::system_error`.
  [[nodiscard]] std::string listen(const std::string& address, const std::string& secret);
  /// Makes the peer of its own rank. Nothing is accepted before. Throws `std::system_error`.
  void place(std::size_t own_rank, std::size_t size);
  void dial(std::vector<destination> lower_ranks);

  [[nodiscard]] bool complete() const noexcept { return connected_ == peers_.size(); }
  [[nodiscard]] job result() const { return {own_rank_, peers_, transports_}; }

  /// Stops listening, and lets go of every peer. The observer hears no more.
  void stop();

 private:
  template <class Handler>
  auto unless_stopped(Handler handler);

  void accept_on(const listener& port);
  void identify(const peer& accepted, const std::string& address);
  void dial_more();
  void introduce(const destination& dialled, const peer& connected);
  void on_dial_ended(destination dialled, std::error_code error);
  void add(std::size_t rank, const peer& connected, const std::string& address);

  engine_ref engine_;
  observer* told_;
  std::deque<listener> ports_;
  std::deque<asio::cancellation_signal> cancellers_;

  std::size_t own_rank_ = 0;
  std::vector<peer> peers_;
  std::vector<std::string> transports_;
  std::size_t connected_ = 0;

  std::vector<destination> undialled_;
  std::vector<destination> failed_;
  std::size_t dialling_ = 0;
};

}  // namespace weft::detail
