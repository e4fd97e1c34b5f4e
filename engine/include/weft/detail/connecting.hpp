// The operations that begin and end the life of a peer.
#pragma once

#include <memory>
#include <string>
#include <tuple>

#include <weft/detail/operation.hpp>
#include <weft/export.hpp>

namespace weft {

class peer;

namespace detail {

class acceptor;
class connector;

class WEFT_EXPORT operation_for_peer : public operation {
 public:
  using signature = void(std::error_code, peer);
  using operation::operation;

  std::tuple<peer> take_results() noexcept;

  lease_ptr connected;

 protected:
  ~operation_for_peer() = default;
};

class WEFT_EXPORT connect_operation : public operation_for_peer {
 public:
  connect_operation(handle subject, std::string remote, std::string secret = {}) noexcept
      : operation_for_peer{std::move(subject)},
        address{std::move(remote)},
        address_secret{std::move(secret)} {}

  void begin() final;
  [[nodiscard]] bool withdraw() final;

  std::string address;
  std::string address_secret;
  std::shared_ptr<connector> attempt;

 protected:
  ~connect_operation() = default;
};

class WEFT_EXPORT accept_operation : public operation_for_peer {
 public:
  accept_operation(handle subject, std::weak_ptr<acceptor> from) noexcept
      : operation_for_peer{std::move(subject)}, from_{std::move(from)} {}

  void begin() final;

 protected:
  ~accept_operation() = default;

 private:
  std::weak_ptr<acceptor> from_;
};

/// Waits for the end of a connection, and may bring it about.
class WEFT_EXPORT end_operation : public operation {
 public:
  enum class role : std::uint8_t { close, watch };

  end_operation(handle subject, role wanted) noexcept
      : operation{std::move(subject)}, part_played{wanted} {}

  void begin() final;
  void on_cancellation(asio::cancellation_type asked) final {
    if (part_played == role::watch || allows_effects(asked)) cancel();
  }

  const role part_played;

 protected:
  ~end_operation() = default;
};

}  // namespace detail
}  // namespace weft
