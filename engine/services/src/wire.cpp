#include "wire.hpp"

#include <weft/error.hpp>
#include <weft/memory/attempt.hpp>
#include <weft/timeout.hpp>

namespace weft::detail {

std::error_code error_of_answer(call_part kind) noexcept {
  switch (kind) {
    case call_part::reply:
      return {};
    case call_part::unknown_method:
      return call_errc::unknown_method;
    case call_part::bad_request:
      return call_errc::bad_request;
    case call_part::request_too_large:
      return call_errc::request_too_large;
    case call_part::not_served:
      return call_errc::not_served;
    case call_part::handler_failed:
      return call_errc::handler_failed;
    case call_part::interrupted:
      return call_errc::interrupted;
    default:
      return call_errc::reply_lost;  // An answer that this release cannot read promises nothing.
  }
}

void send_notice(const peer& to, call_part kind, std::uint64_t id) noexcept {
  constexpr std::chrono::seconds patience{30};
  const auto on_sent = [to](std::error_code error) {
    if (error == memory::no_memory()) to.abort(errc::out_of_memory);
  };
  on_sent(memory::attempt([&] {
    to.async_send(call_tag(kind, id), asio::const_buffer{}, timeout(patience, on_sent));
  }));
}

}  // namespace weft::detail
