// Which part of a connection each frame concerns.
#include <utility>

#include "connection.hpp"

namespace weft::detail {

[[gnu::noinline]] verdict connection::on_frame(frame_type type, std::span<const std::byte>& body,
                                               unmatched policy) {
  incoming_.take_body(*session_);
  switch (type) {
    case frame_type::offer:
      return with_frame<offer_frame>(body, [&](auto& it) { return receiver_.on_offer(it); });
    case frame_type::copy:
      return with_frame<offer_frame>(body, [&](auto& it) { return receiver_.on_copy(it, policy); });
    case frame_type::refuse:
      return with_frame<refuse_frame>(
          body, [&](auto& it) { outgoing_.on_decline(it.id, end_of_file()); });
    case frame_type::withdraw:
      return with_frame<withdraw_frame>(body, [&](auto& it) { receiver_.on_withdraw(it.id); });
    case frame_type::decline:
      return with_frame<decline_frame>(body, [&](auto& it) { outgoing_.on_decline(it.id, {}); });
    case frame_type::target:
      return with_frame<target_frame>(body, [&](auto& it) { return outgoing_.on_target(it); });
    case frame_type::accept:
      return with_frame<accept_frame>(body, [&](auto& it) { outgoing_.on_accept(it.id); });
    case frame_type::data:
      return with_frame<data_frame>(body, [&](auto& it) {
        if (it.size > body.size()) return verdict::violation;
        return incoming_.on_data(it.id, std::exchange(body, body.subspan(it.size)).first(it.size));
      });
    case frame_type::placed:
      return with_frame<placed_frame>(
          body, [&](auto& it) { return incoming_.on_placed(it, *session_, body.empty()); });
    case frame_type::credit:
      return with_frame<credit_frame>(body, [&](auto& it) { return sender_.on_credit(it); });
    case frame_type::want:
      return with_frame<want_frame>(body, [&](auto& it) { return receiver_.on_want(it); });
    case frame_type::spare:
      return with_frame<spare_frame>(body, [&](auto& it) { return receiver_.on_spare(it); });
    case frame_type::extents:
      return with_frame<extents_frame>(body,
                                       [&](auto& it) { return server_.on_extents(it, body); });
    case frame_type::request:
      return with_frame<request_frame>(body, [&](auto& it) { return server_.on_request(it); });
    case frame_type::outcome:
      return with_frame<outcome_frame>(body, [&](auto& it) { return client_.on_outcome(it); });
    case frame_type::closing:
      on_closing();
      return verdict::taken;
    case frame_type::fin:
      return on_fin();
    default:
      return verdict::violation;
  }
}

void connection::on_closing() {
  closing_.on_closing();
  sender_.refuse_new(end_of_file());
  sender_.fail_unsent(end_of_file());
  outgoing_.fail_offered(end_of_file());
  client_.fail_waiting(end_of_file());
  server_.close();
}

verdict connection::on_fin() {
  if (!closing_.on_fin()) return verdict::violation;
  receiver_.void_offers(waiting_message::form::lost);
  receiver_.finish(end_of_file());
  return verdict::taken;
}

}  // namespace weft::detail
