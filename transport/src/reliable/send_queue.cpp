#include "send_queue.hpp"

#include <algorithm>
#include <array>

#include "receive_queue.hpp"

namespace weft::transport {
namespace {

using memory::fragment;

// A packet is lost when one that left this many transmissions later has arrived.
constexpr std::uint64_t overtaken_by = 3;
constexpr std::size_t most_unasked = 32;
constexpr duration patience = std::chrono::milliseconds{25};
constexpr unsigned most_doublings = 20;

}  // namespace

void send_queue::push(fragment& outgoing) noexcept {
  outgoing.sequence = next_sequence_;
  if (has_own_number(outgoing)) ++next_sequence_;
  fresh_.push_back(outgoing);
}

fragment* send_queue::next() const noexcept {
  if (!lossless_ && !probing_ && in_flight_count_ >= window_.packets()) return nullptr;
  if (fragment* again = lost_.front()) return again->posted ? nullptr : again;
  fragment* first = fresh_.front();
  if (first == nullptr || first->kind == memory::fragment_class::user) return first;
  return first->sequence - peer_expects_ < reorder_span ? first : nullptr;
}

// Answers come a few times per window, so that it keeps moving while each costs little.
bool send_queue::wants_answer(const fragment& outgoing) const noexcept {
  if (outgoing.urgent || outgoing.transmissions > 0) return true;
  return !lossless_ && unasked_ + 1 >= std::min(window_.packets() / 2, most_unasked);
}

void send_queue::on_transmitted(fragment& outgoing, bool asked, instant now) noexcept {
  outgoing.unlink();
  in_flight_.push_back(outgoing);
  ++in_flight_count_;
  outgoing.transmission_index = next_transmission_++;
  if (outgoing.transmissions++ == 0)
    outgoing.first_transmission_index = outgoing.transmission_index;
  outgoing.time = now;
  unasked_ = asked ? 0 : unasked_ + 1;
  probing_ = false;
  if (has_own_number(outgoing))
    transmitted_end_ = std::max(transmitted_end_, outgoing.sequence + 1);
}

bool send_queue::hurry_last() noexcept {
  fragment* last = fresh_.back();
  if (last == nullptr || last->kind == memory::fragment_class::user) return false;
  last->urgent = true;
  return true;
}

bool send_queue::acknowledge(std::uint32_t expected, std::span<const std::byte> ranges, instant now,
                             fragment_list& acknowledged) noexcept {
  const std::uint64_t below = widen(expected, peer_expects_);
  if (below > transmitted_end_ || (lossless_ && !ranges.empty())) return false;
  if (below < peer_expects_ || (below == peer_expects_ && ranges.empty())) return true;

  std::array<sequence_range, most_ranges> storage;  // NOLINT(*-member-init): filled as counted
  std::size_t count = 0;
  for (std::uint64_t end = below; const auto range = serial::take<acknowledged_range>(ranges);) {
    const sequence_range wide{widen(range->first, below), widen(range->end, below)};
    if (wide.first <= end || wide.end <= wide.first || wide.end > transmitted_end_) return false;
    storage[count++] = wide;
    end = wide.end;
  }
  const std::span above{storage.data(), count};
  const auto has_arrived = [&](const fragment& sent) {
    if (sent.sequence < below) return true;
    const auto range = std::ranges::upper_bound(above, sent.sequence, {}, &sequence_range::end);
    return range != above.end() && range->first <= sent.sequence;
  };

  // With no ranges, the search can end as soon as it has found them all.
  std::uint64_t left = count == 0 && !lossless_ ? below - peer_expects_ : UINT64_MAX;
  peer_expects_ = below;
  const std::size_t was_in_flight = in_flight_count_;
  for (fragment_list* list : {&in_flight_, &lost_}) {
    for (fragment& sent : *list) {
      if (left == 0) break;
      if (has_arrived(sent)) {
        --left;
        sent.unlink();
        acknowledged.push_back(sent);
        if (list == &in_flight_) --in_flight_count_;
      } else if (lossless_) {
        break;
      }
    }
  }
  if (lost_.empty()) probing_ = false;
  learn_from(acknowledged, was_in_flight, now);
  if (!lossless_) find_losses(now);
  return true;
}

void send_queue::learn_from(const fragment_list& acknowledged, std::size_t was_in_flight,
                            instant now) noexcept {
  const fragment* newest = nullptr;
  for (const fragment& arrived : acknowledged) {
    window_.on_acknowledged(arrived.transmission_index, was_in_flight, timing_.shows_a_queue());
    // An answer that comes sooner than any round trip so far may be to an earlier copy.
    const bool doubtful = now - arrived.time < timing_.least();
    const std::uint64_t index =
        doubtful ? arrived.first_transmission_index : arrived.transmission_index;
    if (index > newest_arrival_) {
      newest_arrival_ = index;
      newest = &arrived;
    }
  }
  // A repeated packet gives no sample, so the back-off stays until a fresh one has (Karn's rule).
  // A lossless link's unsolicited answers are late by design.
  if (newest == nullptr || newest->transmissions > 1) return;
  if (lossless_ && !newest->urgent && now - newest->time > timing_.overdue()) return;
  timing_.sample(now - newest->time, now);
  backoff_ = 0;
}

void send_queue::find_losses(instant now) noexcept {
  for (fragment& sent : in_flight_) {
    if (sent.transmission_index > newest_arrival_) return;
    const bool far_behind = sent.transmission_index + overtaken_by <= newest_arrival_;
    if (!far_behind && now < sent.time + timing_.reordering_limit()) return;
    window_.on_lost(sent.transmission_index, next_transmission_);
    mark_lost(sent);
  }
}

void send_queue::mark_lost(fragment& missing) noexcept {
  missing.unlink();
  --in_flight_count_;
  lost_.push_back(missing);
}

instant send_queue::deadline() const noexcept {
  if (lossless_ || in_flight_.empty() || probing_) return instant::max();
  const fragment& oldest = *in_flight_.front();
  if (oldest.transmission_index < newest_arrival_) return oldest.time + timing_.reordering_limit();
  // A loop that was stalled measures long round trips, and a needless repeat is only one packet.
  const duration overdue = timing_.overdue() + 2 * lossy_acknowledgement_delay;
  const duration wait =
      std::min(overdue, std::max(patience, 2 * std::min(timing_.least(), overdue)));
  const duration backed_off = std::min(wait * (duration::rep{1} << backoff_), longest_backoff_);
  return in_flight_.back()->time + std::max(wait, backed_off);
}

// Silence may mean loss or a busy peer, so only one packet goes again. At first it is the newest:
// whichever copy is answered, every earlier packet has had its chance, and the answer shows the
// gaps. After that it is the first one missing, which the peer takes even if it has no room.
void send_queue::on_deadline(instant now) noexcept {
  if (now < deadline()) return;
  if (in_flight_.front()->transmission_index < newest_arrival_) return find_losses(now);
  const auto is_first = [this](const fragment& sent) { return sent.sequence == peer_expects_; };
  if (fragment* repeated = backoff_ == 0 ? in_flight_.back() : in_flight_.find(is_first)) {
    mark_lost(*repeated);
  }
  if (fragment* first = lost_.find(is_first)) {
    first->unlink();
    lost_.push_front(*first);
  }
  probing_ = !lost_.empty();
  backoff_ = std::min(backoff_ + 1, most_doublings);
}

void send_queue::rewind() noexcept {
  in_flight_.append(lost_);
  lost_.append(in_flight_);
  in_flight_count_ = 0;
  for (fragment& sent : lost_) sent.posted = false;
}

void send_queue::take_all(fragment_list& into) noexcept {
  rewind();
  into.append(lost_);
  into.append(fresh_);
}

}  // namespace weft::transport
