#include "packet_session.hpp"

#include <algorithm>
#include <utility>

#include <weft/error.hpp>

namespace weft::transport {
namespace {

using namespace std::chrono_literals;
using memory::fragment;
using memory::fragment_class;

// On a lossless link an unsolicited acknowledgement only frees the sender's fragments.
constexpr duration lossless_acknowledgement_delay = 5ms;
// A live peer gives its fragments back sooner than this.
constexpr duration longest_wait_in_line = 20ms;
// Nothing tells when a link that had no room has some again.
constexpr duration retry_delay = 100us;
// More would only queue in the provider, ahead of small messages, and lengthen its polls.
constexpr unsigned most_writes_posted = 2;
// Nobody answers a goodbye, so a lossy link gets several.
constexpr int lossy_goodbyes = 5;

}  // namespace

packet_session::packet_session(path_table& paths)
    : session{paths.env},
      paths_{paths},
      pools_{paths.carrier->pools()},
      traits_{paths.traits},
      supply_{pools_, env().settings.send_window_bytes, [this] { notify(); }},
      outgoing_{paths.traits.lossless, env().settings.peer_timeout / ticks_per_timeout} {}

session_counters packet_session::counters() const noexcept {
  session_counters result = counters_;
  result.queued_bytes = supply_.held_bytes();
  result.round_trip = outgoing_.timing().measured();
  return result;
}

// More would only wait for the congestion window, ahead of every later message.
bool packet_session::must_hold_back() noexcept {
  return holding_back_ = sent() - departed() >= 2 * traits_.burst_packets;
}

bool packet_session::reserve(std::size_t packets) {
  if (must_hold_back()) return false;
  if (supply_.reserve(packets)) return true;
  solicit_acknowledgement();
  return false;
}

std::span<std::byte> packet_session::begin_packet(std::size_t bytes, priority kind) {
  if (kind == priority::data && !supply_.has_reserved() && must_hold_back()) return {};
  const std::size_t mark = end_mark_bytes(traits_);
  building_ = supply_.take_packet(header_bytes + bytes + mark);
  if (building_ == nullptr && kind == priority::control) building_ = supply_.take_from_reserve();
  if (building_ == nullptr) {
    solicit_acknowledgement();
    return {};
  }
  const std::size_t limit = std::min(building_->capacity(), traits_.packet_bytes);
  return building_->storage.first(limit - mark).subspan(header_bytes);
}

void packet_session::send_packet(std::size_t used_bytes, bool more_follow) {
  fragment& filled = *std::exchange(building_, nullptr);
  if (used_bytes == 0) {
    const bool was_to_ask = filled.urgent;
    supply_.give_back(filled);
    if (was_to_ask) solicit_acknowledgement();
    return;
  }
  filled.peer = this;
  filled.size = header_bytes + used_bytes;
  supply_.on_filled(filled);
  filled.urgent |= supply_.consume_pressure();
  outgoing_.push(filled);
  if (its_body_ != nullptr) {
    filled.announces = true;
    filled.urgent = false;  // Every body is acknowledged at once.
    outgoing_.push(*std::exchange(its_body_, nullptr));
  }
  if (filled.urgent || filled.announces) solicited_ = sent();
  transmit();
  if (path_ && !more_follow) path_->way().flush();
}

std::uint64_t packet_session::acknowledged() const noexcept {
  const fragment* held = still_posted_.front();
  const std::uint64_t peer_expects = outgoing_.peer_expects();
  return std::min(held != nullptr ? held->sequence : peer_expects, peer_expects) - first_sequence;
}

void packet_session::solicit_acknowledgement() {
  if (building_ != nullptr) {
    building_->urgent = true;
  } else if (std::max(solicited_, acknowledged()) < sent()) {
    solicited_ = sent();
    if (!outgoing_.hurry_last()) probe();
  }
}

memory::registrar* packet_session::direct_access() noexcept {
  return traits_.direct != direct_way::none ? &paths_ : nullptr;
}

session::placement packet_session::place(std::span<const std::byte> bytes,
                                         memory::remote_address target) {
  if (traits_.direct == direct_way::none) return placement::impossible;
  if (writes_posted_ >= most_writes_posted) return placement::refused;
  fragment* outgoing = supply_.take_user(bytes);
  if (outgoing == nullptr) {
    solicit_acknowledgement();
    return placement::refused;
  }
  std::error_code error;
  outgoing->user_registration = paths_.register_memory(bytes, memory::access::local, error);
  outgoing->descriptor = outgoing->user_registration.descriptor;
  outgoing->peer = this;
  outgoing->target = target;
  if (error) {
    supply_.give_back(*outgoing);
    return placement::impossible;
  }
  if (traits_.direct == direct_way::bodies) {
    its_body_ = outgoing;
  } else {
    outgoing_.push(*outgoing);
    transmit();
  }
  return placement::started;
}

bool packet_session::receive_body(std::span<std::byte> space) noexcept {
  if (!body_announced_ || incoming_.unread() > 0) return false;
  body_space_ = space;
  post_body();
  return true;
}

void packet_session::post_body() noexcept {
  if (!path_ || body_space_.empty()) return;
  path_->way().receive_body(body_space_, path_->mark_of_received(expected()));
}

void packet_session::on_body() {
  body_announced_ = false;
  body_space_ = {};
  incoming_.skip();
  regulate_path();
  heard();
  answer_due_ = {};
  notify();
}

std::span<const std::byte> packet_session::next_packet() {
  const std::span<const std::byte> frames = incoming_.next();
  more_waiting_ = incoming_.unread() > 0;
  if (!frames.empty()) regulate_path();
  return frames;
}

// A connection waits while packets lie unread, so a slow reader holds up only its own peer.
void packet_session::regulate_path() noexcept {
  if (path_) path_->way().hold(body_announced_ || incoming_.has_enough());
}

void packet_session::transmit() {
  if (!path_) return;
  timer_queue& timers = env().timers;
  while (fragment* next = outgoing_.next()) {
    if (!transmit(*next)) return timers.expire_within(alarm_, retry_delay);
  }
  if (!traits_.lossless) timers.expire_by(alarm_, outgoing_.deadline());
}

bool packet_session::transmit(fragment& outgoing) {
  const bool ask = outgoing_.wants_answer(outgoing);
  if (outgoing.kind == fragment_class::user) {
    outgoing.end_mark = path_->mark_of_sent(outgoing.sequence);
    if (!path_->way().send(outgoing)) return false;
    if (outgoing.posted) ++writes_posted_;
  } else if (!post_packet(outgoing, packet_kind::frames, ask)) {
    return false;
  }
  if (outgoing.transmissions > 0) ++counters_.retransmits;
  outgoing_.on_transmitted(outgoing, ask, env().timers.now());
  return true;
}

// Writes the header, and the selective acknowledgements if they fit, as of this moment.
bool packet_session::post_packet(fragment& outgoing, packet_kind kind, bool ask) {
  auto ranges = incoming_.seen().ranges();
  const std::size_t size = outgoing.size;
  const std::size_t mark = end_mark_bytes(traits_);
  const std::size_t spare = std::min(outgoing.capacity(), traits_.packet_bytes) - size - mark;
  if (ranges.size() * range_bytes > spare) {
    // Alone, the header would tell the peer that these packets are missing.
    if (answer_due_ != instant::max()) send_signal();
    ranges = {};
  }

  packet_header header = path_->header(kind, expected());
  if (ask) header.flags |= packet_header::acknowledge_now;
  if (outgoing.announces) header.flags |= packet_header::body_follows;
  header.ranges = static_cast<std::uint16_t>(ranges.size());
  header.sequence = static_cast<std::uint32_t>(outgoing.sequence);
  serial::encode(outgoing.storage.data(), header);
  for (const sequence_range& range : ranges) {
    serial::encode(&outgoing.storage[outgoing.size],
                   acknowledged_range{static_cast<std::uint32_t>(range.first),
                                      static_cast<std::uint32_t>(range.end)});
    outgoing.size += range_bytes;
  }
  outgoing.size += mark;
  seal_packet(outgoing.bytes(), traits_);

  const bool taken = path_->way().send(outgoing);
  outgoing.size = size;
  if (!taken) return false;
  ++counters_.packets_sent;
  answer_due_ = instant::max();
  if (ask) ask_due_ = false;
  return true;
}

// On a lossless link it passes nothing, since it may not come between a packet and its body.
void packet_session::send_signal() {
  if (signal_ == nullptr) signal_ = pools_.reserve.take();
  if (signal_ != nullptr && signal_->posted) return;  // `on_sent` follows.
  if (signal_ != nullptr && (!traits_.lossless || outgoing_.next() == nullptr)) {
    signal_->peer = this;
    signal_->sequence = outgoing_.transmitted_end();
    signal_->size = header_bytes;
    if (post_packet(*signal_, packet_kind::signal, ask_due_)) return;
  }
  env().timers.expire_within(alarm_, retry_delay);
}

void packet_session::on_sent(fragment& sent) {
  const bool awaited = &sent == signal_ ? ask_due_ || answer_due_ <= env().timers.now()
                                        : sent.kind == fragment_class::user || sent.acknowledged ||
                                              !traits_.lossless;
  if (sent.kind == fragment_class::user) --writes_posted_;
  if (sent.acknowledged) supply_.give_back(sent);
  if (awaited) notify();
}

bool packet_session::on_packet(fragment& arrived, const packet& parsed) {
  const packet_kind kind = parsed.header.kind;
  if (kind != packet_kind::frames && kind != packet_kind::signal && kind != packet_kind::goodbye) {
    ++counters_.duplicates;  // Left over from the handshake.
    return false;
  }
  if (!take_acknowledgement(parsed.header.expected, parsed.ranges)) return false;
  if (kind == packet_kind::goodbye) {
    end(errc::peer_lost);
    return false;
  }
  if (traits_.lossless && shows_a_gap(parsed.header)) {
    ++env().packets_dropped;
    on_broken(errc::packet_lost);
    return false;
  }

  heard();
  ++counters_.packets_received;
  if ((parsed.header.flags & packet_header::acknowledge_now) != 0) answer_due_ = {};
  notify();
  return kind == packet_kind::frames && take_frames(arrived, parsed);
}

// Then a send has failed beneath the peer, and the rest of this path is not to be trusted.
bool packet_session::shows_a_gap(const packet_header& header) const noexcept {
  return body_announced_ || widen(header.sequence, expected()) > expected();
}

bool packet_session::take_frames(fragment& arrived, const packet& parsed) {
  const bool lossless = traits_.lossless;
  const std::size_t held_bytes = pools_.set_aside * pools_.receive.fragment_bytes();
  const bool may_wait = !lossless && held_bytes < env().settings.reorder_bytes;
  // A lossless link waits while packets lie unread. A lossy one has to lose the next.
  const std::size_t most_unread = 8 + (largest_packet_bytes / traits_.packet_bytes);
  const auto outcome = lossless || incoming_.unread() < most_unread
                           ? incoming_.add(arrived, parsed, may_wait)
                           : receive_queue::outcome::refused;

  if (outcome == receive_queue::outcome::in_order) {
    const duration delay = lossless ? lossless_acknowledgement_delay : lossy_acknowledgement_delay;
    answer_due_ = std::min(answer_due_, env().timers.now() + delay);
    body_announced_ = traits_.direct == direct_way::bodies &&
                      (parsed.header.flags & packet_header::body_follows) != 0;
    regulate_path();
    return true;
  }
  answer_due_ = {};  // The peer must hear of a gap, or that its repeat was needless.
  if (outcome == receive_queue::outcome::duplicate) ++counters_.duplicates;
  if (outcome == receive_queue::outcome::refused) {
    ++env().packets_dropped;
    if (lossless) end(errc::protocol_violation);
  }
  return outcome == receive_queue::outcome::out_of_order;
}

bool packet_session::take_acknowledgement(std::uint32_t peer_expects,
                                          std::span<const std::byte> ranges) {
  send_queue::fragment_list held;
  if (!outgoing_.acknowledge(peer_expects, ranges, env().timers.now(), held)) {
    ++env().packets_dropped;
    if (traits_.lossless) end(errc::protocol_violation);
    return false;
  }
  while (fragment* arrived = held.pop_front()) {
    arrived->acknowledged = true;
    arrived->posted ? still_posted_.push_back(*arrived) : supply_.give_back(*arrived);
  }
  return true;
}

void packet_session::answer_now() {
  if (path_ && answer_due_ <= env().timers.now()) send_signal();
}

void packet_session::end_turn() {
  supply_.end_turn();
  supply_.empty_handed() ? env().timers.expire_within(relief_timer_, longest_wait_in_line)
                         : relief_timer_.cancel();
  if (finishing_ && acknowledged() == sent()) end({});
  if (!path_) return;
  transmit();
  if (holding_back_ && !must_hold_back()) notify();
  if (ask_due_ || answer_due_ <= env().timers.now()) {
    send_signal();
  } else if (answer_due_ != instant::max()) {
    env().timers.expire_by(alarm_, answer_due_);
  }
  path_->way().flush();
}

void packet_session::finish() {
  finishing_ = true;
  solicit_acknowledgement();
}

void packet_session::on_alarm() {
  outgoing_.on_deadline(env().timers.now());
  notify();
}

void packet_session::on_long_wait() {
  supply_.relieve();
  notify();
}

void packet_session::probe() {
  ask_due_ = true;
  notify();
}

void packet_session::say_something() {
  answer_due_ = {};
  notify();
}

std::error_code packet_session::cause_of_stall() const noexcept {
  const bool answers_probes = !traits_.lossless && silent_ticks() < ticks_per_timeout / 2;
  return answers_probes ? errc::path_drops_packets : errc::peer_lost;
}

void packet_session::agree_on(const agreement& terms) {
  traits_.packet_bytes = terms.packet_bytes;
  if ((terms.features & feature::of(traits_.direct)) == 0) traits_.direct = direct_way::none;
  if (((terms.features | paths_.features()) & feature::needs_repair) != 0) {
    traits_.lossless = traits_.intact = false;
    traits_.direct = direct_way::none;
    outgoing_.expect_loss();
  }
  if (traits_.direct == direct_way::bodies) outgoing_.number_bodies();
  outgoing_.start_from(terms.round_trip, env().timers.now());
}

void packet_session::attach(std::unique_ptr<path_entry> opened_path, const agreement& terms) {
  path_ = std::move(opened_path);
  path_->hand_over_to(*this);
  if (current_phase() == phase::opening) {
    agree_on(terms);
    opened();
  } else {
    ++counters_.resumes;
    resumed(broke_with_);
  }
  heard();
  solicited_ = 0;
  regulate_path();
  post_body();
  take_acknowledgement(terms.expected, {});
  notify();
}

void packet_session::detach() noexcept {
  path_.reset();
  outgoing_.rewind();
  writes_posted_ = 0;
  if (signal_ != nullptr) signal_->posted = false;
  for (fragment& held : still_posted_) supply_.give_back(held);
}

void packet_session::on_broken(std::error_code why) {
  if (why == errc::bad_buffer) return end(why);  // Another path would fare no better.
  broke_with_ = why;
  detach();
  notify();
  on_path_lost();
}

void packet_session::on_end() noexcept {
  for (int left = traits_.lossless ? 1 : lossy_goodbyes; path_ && left > 0; --left) {
    path_->inject(path_->header(packet_kind::goodbye, expected()));
  }
  detach();
  alarm_.cancel();
  relief_timer_.cancel();
  incoming_.close();

  send_queue::fragment_list unsent;
  outgoing_.take_all(unsent);
  for (fragment** begun : {&building_, &its_body_}) {
    if (*begun != nullptr) unsent.push_back(*std::exchange(*begun, nullptr));
  }
  for (fragment& each : unsent) supply_.give_back(each);
  if (signal_ != nullptr) std::exchange(signal_, nullptr)->release();
}

}  // namespace weft::transport
