// The operation that makes a call.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include <asio/cancellation_signal.hpp>

#include <weft/custom_operation.hpp>
#include <weft/export.hpp>
#include <weft/memory/keyed_queue.hpp>
#include <weft/message.hpp>
#include <weft/packed.hpp>

namespace weft {

/// What a call may have beside its request. Both must stay valid until its handler runs.
struct call_extras {
  /// Bulk bytes, sent from where they lie. Large ones move only if the server reads them.
  std::optional<asio::const_buffer> body = std::nullopt;
  /// Is given what is known beyond the error code, such as the text of the handler's exception, or
  /// else is emptied. It gets printable ASCII, with every other byte escaped.
  std::string* failure_text = nullptr;
};

namespace detail {

class call_channel;

/// A call. Its channel moves it on, and completes it when none of its steps is pending.
class WEFT_EXPORT call_operation : public custom_operation,
                                   public memory::keyed_hooks<call_operation> {
 public:
  call_operation(origin subject, std::shared_ptr<call_channel> carrier, packed packed_request,
                 call_extras with) noexcept
      : custom_operation{std::move(subject)},
        channel{std::move(carrier)},
        request{std::move(packed_request)},
        extras{with} {}

  void begin() final;
  [[nodiscard]] bool withdraw() final;
  [[nodiscard]] bool completes_after_shutdown() const noexcept final { return true; }
  void on_cancellation(asio::cancellation_type asked) final {
    if (allows_effects(asked)) return cancel();
    if (foreign || done) return;
    if (sending_request.pending) {
      // Only the send knows whether it is too late. If it is aborted, the channel gives the call
      // up.
      sending_request.signal.emit(asked);
    } else if (id == 0) {
      // First, since `cancel` lets in requests from other threads, which may make room for it.
      static_cast<void>(withdraw());
      cancel();
    }
  }

  /// One of the engine's operations, pending on the call's behalf.
  struct step {
    bool pending = false;
    asio::cancellation_signal signal;
  };

  const std::shared_ptr<call_channel> channel;
  const packed request;
  const call_extras extras;

  std::uint64_t id = 0;      ///< Until it has had a place in the window.
  bool open = false;         ///< It has a place in the window.
  bool sent = false;         ///< The server may have the whole request.
  bool answered = false;     ///< The server's answer has come, though it may still be moving.
  std::error_code given_up;  ///< Why no answer is awaited any more.
  step sending_request;
  step sending_body;
  step reading_answer;
  message answer;  ///< The reply, or with an error, the server's text.

 protected:
  ~call_operation() = default;

  /// Takes the result of unpacking the reply, and fills in the caller's text.
  void conclude(std::error_code unpacking) noexcept;
};

template <class Reply>
class typed_call : public call_operation {
 public:
  using signature = void(std::error_code, Reply);
  using call_operation::call_operation;

  std::tuple<Reply> take_results() {
    std::error_code unpacking = error;
    pack_reader from{answer.bytes(),
                     unpack_budget{subject<peer>().engine_options().unpacked_limit_bytes}};
    std::tuple<Reply> got{error ? Reply() : unpack_last<Reply>(from, unpacking)};
    conclude(unpacking);
    return got;
  }

 protected:
  ~typed_call() = default;
};

template <>
class WEFT_EXPORT typed_call<void> : public call_operation {
 public:
  using call_operation::call_operation;
  std::tuple<> take_results();

 protected:
  ~typed_call() = default;
};

}  // namespace detail
}  // namespace weft
