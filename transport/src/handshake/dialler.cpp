#include "dialler.hpp"

#include <algorithm>

#include <weft/error.hpp>

namespace weft::transport {
namespace {

using namespace std::chrono_literals;

constexpr duration first_repeat = 2ms;
constexpr unsigned most_repeat_doublings = 7;

// After this many hellos go unanswered, smaller ones follow each: the path may drop large packets.
constexpr unsigned full_size_tries = 6;
constexpr std::size_t packet_bytes_of_any_ipv6_path = 1200;

}  // namespace

dialler::dialler(path_table& paths, const address& remote, const request& wanted, owner& waiting)
    : paths_{paths}, owner_{waiting}, request_{wanted}, said_{paths.env.settings, remote.secret} {
  random_source& random = paths.env.random;
  said_.hello = {paths.env.identity, wanted.session, wanted.attempt, paths.features()};
  random.fill(said_.hello.fresh);
  const path_token token{random.next()};
  path_ = std::make_unique<path_entry>(paths, token, paths.carrier->dial(remote, token),
                                       static_cast<route&>(*this));
}

void dialler::on_connected() { speak(); }

void dialler::on_broken(std::error_code why) { owner_.on_dial_failed(why); }

bool dialler::on_packet(memory::fragment& /*arrived*/, const packet& parsed) {
  auto body = parsed.body;
  if (parsed.header.kind == packet_kind::challenge && !packet_bytes_) {
    on_challenge(parsed);
  } else if (parsed.header.kind == packet_kind::welcome && packet_bytes_) {
    on_welcome(parsed);
  } else if (parsed.header.kind == packet_kind::refusal) {
    owner_.on_dial_failed(error_for(serial::take<refusal_reason>(body).value_or(refusal_reason{})));
  }
  return false;
}

void dialler::on_challenge(const packet& parsed) {
  auto body = parsed.body;
  const auto challenge = serial::take<introduction>(body);
  const auto offered = serial::take<std::uint32_t>(body);
  if (!challenge || !offered || *offered < smallest_packet_bytes) {
    return owner_.on_dial_failed(errc::protocol_violation);
  }
  if (request_.identity && *request_.identity != challenge->identity) {
    return owner_.on_dial_failed(errc::peer_lost);
  }
  said_.challenge = *challenge;
  time_answer();
  packet_bytes_ = std::min(*offered, static_cast<std::uint32_t>(path_->packet_limit()));
  repeats_ = 0;
  repeater_.cancel();
  speak();
}

void dialler::on_welcome(const packet& parsed) {
  if (!said_.verify(parsed)) {
    return owner_.on_dial_failed(errc::authentication_failed);
  }
  time_answer();
  const agreement terms{said_.challenge.identity, packet_bytes_.value_or(0), parsed.header.expected,
                        said_.challenge.features, quickest_answer_};
  owner_.on_welcomed(std::move(path_), terms);
}

// A stall of either loop may lengthen one answer, but hardly both.
void dialler::time_answer() noexcept {
  quickest_answer_ = std::min(quickest_answer_, paths_.env.timers.now() - asked_at_);
}

// Only the dialler repeats itself. The listener answers each copy.
void dialler::speak() {
  if (repeats_ == 0) asked_at_ = paths_.env.timers.now();
  packet_bytes_ ? send_proof() : send_hello();
  if (paths_.traits.lossless) return;
  const duration longest = paths_.env.settings.peer_timeout / 32;
  const duration wait = first_repeat * (1 << std::min(repeats_++, most_repeat_doublings));
  paths_.env.timers.expire_within(repeater_, std::min(wait, longest));
}

void dialler::send_hello() {
  const auto body =
      serial::encoded(greeting_prefix{.reply_to = path_->way().local_name()}, said_.hello);
  const auto header = path_->header(packet_kind::hello);
  path_->inject(header, body, path_->packet_limit());
  if (repeats_ < full_size_tries) return;
  for (const std::size_t smaller : {packet_bytes_of_any_ipv6_path, smallest_packet_bytes}) {
    if (smaller < path_->packet_limit()) path_->inject(header, body, smaller);
  }
}

void dialler::send_proof() {
  const auto header = path_->header(packet_kind::proof, request_.expected);
  const signature proof = said_.sign(header);
  path_->inject(header, serial::encoded(proof, packet_bytes_.value_or(0)));
}

}  // namespace weft::transport
