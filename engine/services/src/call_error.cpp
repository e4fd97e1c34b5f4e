#include <string>

#include <weft/call_error.hpp>

namespace weft {
namespace {

class category_of_calls final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "weft.call"; }

  [[nodiscard]] std::string message(int value) const override {
    switch (static_cast<call_errc>(value)) {
      case call_errc::unknown_method:
        return "the server has no handler for the method";
      case call_errc::bad_request:
        return "the server could not unpack the request; declare the method alike on both sides";
      case call_errc::request_too_large:
        return "the request is too large for the server; send the bulk as a body, or raise its "
               "request_limit_bytes or unpacked_limit_bytes";
      case call_errc::not_served:
        return "the server stopped, or had no memory, before it ran the call";
      case call_errc::handler_failed:
        return "the server's handler failed; call_extras::failure_text receives the reason";
      case call_errc::bad_reply:
        return "the reply could not be unpacked; declare the method alike on both sides";
      case call_errc::reply_too_large:
        return "the reply is too large; raise owned_message_limit_bytes";
      case call_errc::cancelled:
        return "the call was cancelled or timed out after it was sent, so its outcome is unknown";
      case call_errc::interrupted:
        return "the server stopped during the call, so its outcome is unknown";
      case call_errc::reply_lost:
        return "the call was sent and no reply can come, so its outcome is unknown";
    }
    return "unknown call error";
  }
};

}  // namespace

const std::error_category& call_category() noexcept {
  static const category_of_calls category;
  return category;
}

call_outcome outcome_of(std::error_code error) noexcept {
  if (!error) return call_outcome::replied;
  if (error.category() != call_category()) return call_outcome::never_sent;
  switch (static_cast<call_errc>(error.value())) {
    case call_errc::unknown_method:
    case call_errc::bad_request:
    case call_errc::request_too_large:
    case call_errc::not_served:
      return call_outcome::refused;
    case call_errc::handler_failed:
    case call_errc::bad_reply:
    case call_errc::reply_too_large:
      return call_outcome::failed;
    default:
      return call_outcome::unknown;
  }
}

}  // namespace weft
