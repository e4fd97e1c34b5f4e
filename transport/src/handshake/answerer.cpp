#include "answerer.hpp"

#include <algorithm>
#include <utility>

namespace weft::transport {
namespace {

constexpr unsigned ticks_after_refusal = 2;

}  // namespace

answerer::answerer(path_table& paths, std::shared_ptr<port> at, path_token token,
                   std::unique_ptr<path> way, owner& waiting)
    : paths_{paths},
      owner_{waiting},
      port_{std::move(at)},
      path_{std::make_unique<path_entry>(paths, token, std::move(way), static_cast<route&>(*this))},
      said_{paths.env.settings, port_->secret} {
  ticks_left_ = ticks_per_handshake + 1;
  said_.challenge.identity = paths.env.identity;
  said_.challenge.features = paths.features();
  paths.env.random.fill(said_.challenge.fresh);
  tick();
}

void answerer::tick() {
  if (--ticks_left_ == 0) return owner_.on_abandoned(*this);
  paths_.env.timers.expire_within(ticker_, handshake_tick(paths_.env.settings));
}

void answerer::refuse(refusal_reason reason) {
  if (!std::exchange(refused_, reason)) note_refusal(paths_.env, reason);
  ticks_left_ = std::min(ticks_left_, ticks_after_refusal);
  path_->inject(path_->header(packet_kind::refusal), serial::encoded(reason, current_wire_version));
}

void answerer::on_broken(std::error_code /*why*/) { owner_.on_abandoned(*this); }

bool answerer::on_packet(memory::fragment& /*arrived*/, const packet& parsed) {
  // Nothing is repeated on a lossless link, so each packet there earns at most one answer.
  const bool may_repeat = !paths_.traits.lossless;
  if (refused_) {
    may_repeat ? refuse(*refused_) : drop_stray();
  } else if (parsed.header.kind == packet_kind::hello && (!challenged_ || may_repeat)) {
    on_hello(parsed);
  } else if (parsed.header.kind == packet_kind::proof && challenged_) {
    on_proof(parsed, *challenged_);
  } else {
    drop_stray();
  }
  return false;
}

void answerer::on_hello(const packet& parsed) {
  auto body = parsed.body;
  const auto prefix = serial::take<greeting_prefix>(body);
  if (!prefix || prefix->magic != greeting_prefix::weft_magic) return drop_stray();
  if (prefix->version != current_wire_version) return refuse(refusal_reason::version);
  const auto hello = serial::take<introduction>(body);
  if (!hello) return drop_stray();

  // A padded hello shows what the path carries, and is never answered with more.
  std::size_t packet_bytes = path_->packet_limit();
  if (!paths_.traits.lossless) {
    packet_bytes = std::min(packet_bytes, header_bytes + parsed.body.size());
  }
  if (packet_bytes < smallest_packet_bytes) return drop_stray();

  if (!challenged_) {
    challenged_ = paths_.env.timers.now();
    said_.hello = *hello;
  }
  path_->inject(path_->header(packet_kind::challenge),
                serial::encoded(said_.challenge, static_cast<std::uint32_t>(packet_bytes)),
                packet_bytes);
}

void answerer::on_proof(const packet& parsed, instant challenged_at) {
  if (!said_.verify(parsed)) return refuse(refusal_reason::secret);
  auto rest = parsed.body.subspan(sizeof(signature));
  const std::size_t chosen = serial::take<std::uint32_t>(rest).value_or(0);
  if (chosen < smallest_packet_bytes || chosen > path_->packet_limit()) return drop_stray();
  owner_.on_proven(*this, {said_.hello.identity, chosen, parsed.header.expected,
                           said_.hello.features, paths_.env.timers.now() - challenged_at});
}

void answerer::drop_stray() {
  ++paths_.env.packets_dropped;
  if (paths_.traits.lossless) owner_.on_abandoned(*this);
}

}  // namespace weft::transport
