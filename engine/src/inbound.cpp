#include "inbound.hpp"

#include <algorithm>
#include <utility>

#include <asio/error.hpp>

#include <weft/error.hpp>

#include "connection.hpp"
#include "core.hpp"
#include "matching.hpp"

namespace weft::detail {
namespace {

using form = waiting_message::form;
using mode = receive_operation::mode;

static_assert(memory::block_cache::rounded(sizeof(waiting_message)) <= cost_of(0));

std::size_t block_bytes(const waiting_message& waiting) noexcept {
  return sizeof waiting + waiting.stored_bytes();
}

// Why the bytes of an offer will never come.
std::error_code failure_of(const waiting_message& waiting) noexcept {
  switch (waiting.state) {
    case form::withdrawn:
      return errc::withdrawn;
    case form::closed:
      return errc::closed;
    case form::lost:
      return errc::peer_lost;
    default:
      return {};
  }
}

}  // namespace

class inbound::accepted_message final : public incoming_transfer {
 public:
  accepted_message(const waiting_message& offered, receive_operation& receive) noexcept
      : incoming_transfer{offered.offer_id, cursor{receive.bytes, offered.size},
                          offered.lane->home.engine().blocks},
        lane_{*offered.lane},
        receive_{receive},
        rank_{offered.rank} {}

  void on_end(std::error_code error) override {
    inbound& home = lane_.home.in;
    error ? home.on_receive_interrupted(lane_, rank_, receive_, error) : home.deliver(receive_);
    lane_.home.engine().blocks.destroy(*this);
  }

 private:
  inbound_lane& lane_;
  receive_operation& receive_;
  std::uint64_t rank_;
};

class inbound::fetched_copy final : public incoming_transfer {
 public:
  explicit fetched_copy(waiting_message& copy) noexcept
      : incoming_transfer{copy.offer_id, {}, copy.lane->home.engine().blocks},
        copy_{copy},
        payload_{copy.payload()} {
    fill(cursor{list_of(payload_)});
  }

  void on_end(std::error_code error) override {
    connection& home = copy_.lane->home;
    home.in.on_fetched(copy_, error);
    home.engine().blocks.destroy(*this);
  }

 private:
  waiting_message& copy_;
  const part payload_;
};

inbound::~inbound() {
  for (inbound_lane& each : lanes_.all()) {
    while (waiting_message* unread = each.own.messages.oldest_first().front()) {
      each.remove(*unread);
      free(*unread);
    }
  }
  while (waiting_message* unread = claimed_.pop_front()) free(*unread);
}

[[gnu::noinline]] inbound_lane& inbound::add_lane(std::uint16_t channel) {
  core& engine = home_.engine();
  return lanes_.get(channel, home_, channel, engine.any_peer(channel), funds_,
                    engine.settings.channel_window_bytes, home_.writer);
}

verdict inbound::on_message(const message_frame& frame, std::span<const std::byte>& rest,
                            unmatched policy) {
  inbound_lane* to = lanes_.find(frame.channel);
  const std::size_t cost = cost_of(frame.size);
  if (to == nullptr || !to->window.covers(cost) || frame.size > largest_eager_bytes) {
    return verdict::violation;
  }
  if (!to->void_offers.empty()) reveal_gap(*to);
  receive_operation* receive = to->oldest_receive_for(frame.tag);
  if (receive == nullptr && policy == unmatched::leave) return verdict::left;

  if (receive != nullptr && receive->kind == mode::into_buffer &&
      frame.size <= receive->bytes.size) {
    to->window.spend(cost);
    posted_receives::remove(*receive);
    describe(*receive, frame.tag, frame.size);
    if (frame.size <= rest.size()) {
      scatter(receive->bytes, rest.first(frame.size));
      rest = rest.subspan(frame.size);
      deliver(*receive);
      to->top_up();
      return verdict::taken;
    }
    filled_receive_ = receive;
    unfilled_ = cursor{receive->bytes, frame.size};
  } else {
    filled_message_ = &store(*to, frame.tag, frame.size, form::eager);
    filled_payload_ = filled_message_->payload();
    unfilled_ = cursor{list_of(filled_payload_)};
  }
  assemble(rest);
  to->top_up();
  return verdict::taken;
}

void inbound::assemble(std::span<const std::byte>& rest) {
  const std::size_t piece = std::min(rest.size(), unfilled_.left());
  unfilled_.write(rest.first(piece));
  rest = rest.subspan(piece);
  stalled_ticks_ = 0;
  if (assembling()) return;
  filled_receive_ != nullptr ? deliver(*std::exchange(filled_receive_, nullptr))
                             : arrive(*std::exchange(filled_message_, nullptr));
}

verdict inbound::on_offer(const offer_frame& frame, unmatched policy) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (to == nullptr || !to->window.covers(cost_of(0)) || frame.size == 0) return verdict::violation;
  if (policy == unmatched::leave && to->oldest_receive_for(frame.tag) == nullptr) {
    return verdict::left;
  }
  store_offer(*to, frame, false);
  return verdict::taken;
}

verdict inbound::on_copy(const offer_frame& frame, unmatched policy) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (to == nullptr || !to->window.covers(cost_of(0)) || frame.size == 0 ||
      frame.size > peer::try_send_bytes) {
    return verdict::violation;
  }
  const receive_operation* receive = to->oldest_receive_for(frame.tag);
  if (policy == unmatched::leave && receive == nullptr) return verdict::left;
  const bool awaited = new_offers_ == form::offered && receive != nullptr &&
                       receive->kind == mode::into_buffer && frame.size <= receive->bytes.size;
  if (awaited || !fetch(*to, frame)) store_offer(*to, frame, true);
  return verdict::taken;
}

void inbound::store_offer(inbound_lane& lane, const offer_frame& frame, bool is_copy) {
  waiting_message& offered = store(lane, frame.tag, frame.size, new_offers_);
  offered.offer_id = frame.id;
  offered.is_copy = is_copy;
  if (offered.state == form::offered) {
    offers_.push_back(offered);
    arrive(offered);
  } else {
    lane.void_offers.push_back(offered);
    if (is_copy) home_.writer.control(refuse_frame{frame.id});
  }
  lane.top_up();
}

// False, with no effect, if there is no room for it.
bool inbound::fetch(inbound_lane& lane, const offer_frame& frame) {
  core& engine = home_.engine();
  if (ending_ || home_.writer.detached() || engine.abandoned()) return false;
  if (!lane.window.make_room(cost_of(frame.size))) return false;
  void* place = engine.blocks.take(sizeof(fetched_copy));
  waiting_message* copy = nullptr;
  if (transport::attempt([&] { copy = &store(lane, frame.tag, frame.size, form::fetching); })) {
    engine.blocks.give_back(place, sizeof(fetched_copy));
    return false;
  }
  copy->offer_id = frame.id;
  home_.transfers_in.accept(*new (place) fetched_copy{*copy}, nullptr);
  reveal_gap(lane);
  arrive(*copy);
  lane.top_up();
  return true;
}

void inbound::on_fetched(waiting_message& copy, std::error_code error) {
  copy.state = error ? form::lost : form::eager;
  receive_operation* reader = copy.reader;
  if (reader != nullptr && !error) return static_cast<void>(give(copy, *reader));
  if (reader != nullptr) on_receive_interrupted(*copy.lane, copy.rank, *reader, error);
  if (reader != nullptr || copy.discarded) free(copy);
}

void inbound::on_withdraw(std::uint64_t id) {
  waiting_message* offered = offers_.find(id);
  if (offered == nullptr) return home_.transfers_in.fail(id, errc::withdrawn);
  offers_.erase(*offered);
  offered->state = form::withdrawn;
  if (offered->claimed) return;
  offered->lane->remove(*offered);
  free(*offered);
}

verdict inbound::on_want(const want_frame& frame) {
  if (frame.bytes > cost_of(peer::eager_bytes)) return verdict::violation;
  if (ending_) return verdict::taken;
  inbound_lane* known = lanes_.find(frame.channel);
  if (known == nullptr || !known->window.is_open()) home_.engine().make_room(base_window_bytes);
  if (known == nullptr && funds_.has_room(base_window_bytes)) known = &add_lane(frame.channel);
  if (known == nullptr || !known->window.open()) {
    home_.writer.control(credit_frame{frame.channel, 0, credit_frame::state::refused});
    return verdict::taken;
  }
  known->starve(frame.bytes);
  if (!known->feed() && !known->linked()) starved_.push_back(*known);
  return verdict::taken;
}

verdict inbound::on_spare(const spare_frame& frame) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (ending_) return verdict::taken;
  if (to == nullptr || !to->window.covers(frame.bytes)) return verdict::violation;
  to->window.take_back(frame.bytes);
  return verdict::taken;
}

[[gnu::noinline]] waiting_message& inbound::store(inbound_lane& lane, std::uint64_t tag,
                                                  std::size_t size, form state) {
  core& engine = home_.engine();
  const bool has_payload = state == form::eager || state == form::fetching;
  const std::size_t stored_bytes = has_payload ? size : 0;
  auto* stored =
      new (engine.blocks.take_leaving_room(sizeof(waiting_message) + stored_bytes)) waiting_message;
  stored->lane = &lane;
  stored->tag = tag;
  stored->size = size;
  stored->rank = engine.next_rank();
  stored->state = state;
  stored->has_payload = has_payload;
  lane.window.spend(cost_of(state == form::eager ? size : 0));
  lane.window.hold(cost_of(stored_bytes));
  unread_bytes_ += cost_of(stored_bytes);
  return *stored;
}

[[gnu::noinline]] void inbound::arrive(waiting_message& stored) {
  if (!match(stored)) stored.lane->push_back(stored);
}

[[gnu::noinline]] void inbound::reveal_gap(inbound_lane& lane) {
  while (waiting_message* missing = lane.void_offers.pop_front()) arrive(*missing);
}

[[gnu::noinline]] bool inbound::match(waiting_message& waiting) {
  while (receive_operation* receive = waiting.lane->oldest_receive_for(waiting.tag)) {
    posted_receives::remove(*receive);
    if (give(waiting, *receive)) return true;
  }
  return false;
}

[[gnu::noinline]] bool inbound::give(waiting_message& waiting, receive_operation& receive) {
  core& engine = home_.engine();
  describe(receive, waiting.tag, waiting.size);
  if (const std::error_code failure = failure_of(waiting)) {
    free(waiting);
    engine.complete(receive, failure);
    return true;
  }
  if (receive.kind == mode::probe) {
    waiting.claimed = true;
    claimed_.push_back(waiting);
    const lease_ptr& source = receive.source ? receive.source : receive.target.held;
    receive.claimed = claim{{source, waiting.lane->channel}, waiting};
    engine.complete(receive);
    return true;
  }
  const bool owning = receive.kind == mode::owning;
  if (waiting.size > (owning ? engine.settings.owned_message_limit_bytes : receive.bytes.size)) {
    engine.complete(receive, errc::message_too_large);
    return false;
  }
  if (waiting.state == form::offered) return accept(waiting, receive);
  if (waiting.state == form::fetching) {
    waiting.reader = &receive;
    return true;
  }

  if (owning) {
    receive.owned = {{&waiting, {&engine, block_bytes(waiting)}}, waiting.payload()};
    retire(waiting);
  } else {
    scatter(receive.bytes, waiting.payload());
    free(waiting);
  }
  deliver(receive);
  return true;
}

[[gnu::noinline]] bool inbound::give_now(waiting_message& waiting, const buffer_list& space,
                                         std::error_code& error) {
  error = failure_of(waiting);
  if (!error && waiting.size > space.size) {
    error = errc::message_too_large;
    return true;
  }
  if (!waiting.at_hand()) return false;
  if (!error) {
    scatter(space, waiting.payload());
    home_.count_received(waiting.size);
  }
  waiting.lane->remove(waiting);
  free(waiting);
  return true;
}

bool inbound::accept(waiting_message& offered, receive_operation& receive) {
  core& engine = home_.engine();
  const bool owning = receive.kind == mode::owning;
  accepted_message* accepted = nullptr;
  const std::error_code error = transport::attempt([&] {
    if (owning) receive.own(offered.size);
    accepted = &engine.blocks.make<accepted_message>(offered, receive);
  });
  if (error) {
    engine.complete(receive, error);
    return false;
  }
  // Nothing shows that a remote write has covered the block, which held another's message before.
  if (owning && home_.session().direct() == transport::direct_way::remote_writes) {
    std::ranges::fill(receive.owned.bytes, std::byte{0});
  }
  home_.transfers_in.accept(*accepted, home_.direct_access());
  free(offered);
  return true;
}

// A receive goes back to its place, unless that would hide a gap in the peer's messages from it.
void inbound::on_receive_interrupted(inbound_lane& lane, std::uint64_t rank,
                                     receive_operation& receive, std::error_code error) {
  core& engine = home_.engine();
  const bool for_any_peer = receive.target.held->leased == nullptr;
  const waiting_message* last = lane.own.messages.oldest_first().back();
  const bool leaves_a_gap = last != nullptr && last->rank > rank;
  const bool goes_back = error == errc::withdrawn || (for_any_peer && !leaves_a_gap);
  if (!goes_back || receive.of_claim) return engine.complete(receive, error);
  receive.source = {};
  receive.owned = {};
  receive.arrived_tag = receive.size = 0;
  if (receive.cancelled) return engine.complete(receive, asio::error::operation_aborted);
  put_back(receive);
}

void inbound::describe(receive_operation& receive, std::uint64_t tag, std::size_t size) {
  receive.arrived_tag = tag;
  receive.size = size;
  if (receive.target.held->leased == nullptr) receive.source = home_.lease();
}

void inbound::deliver(receive_operation& receive) {
  home_.count_received(receive.size);
  home_.engine().complete(receive);
}

// Returns the message's credit, and leaves its block to the caller.
void inbound::retire(waiting_message& read) noexcept {
  inbound_lane& from = *read.lane;
  const std::size_t cost = cost_of(read.stored_bytes());
  if (read.state == form::offered) offers_.erase(read);
  read.~waiting_message();
  unread_bytes_ -= cost;
  from.window.release(cost);
  from.full_ticks = 0;
  from.top_up();
  if (from.linked() || (ending_ && unread_bytes_ == 0)) home_.schedule();
}

void inbound::free(waiting_message& read) noexcept {
  const std::size_t bytes = block_bytes(read);
  retire(read);
  home_.engine().blocks.give_back(&read, bytes);
}

void inbound::discard(waiting_message& unclaimed) {
  if (unclaimed.state == form::offered) home_.writer.control(decline_frame{unclaimed.offer_id});
  unclaimed.discarded = true;
  if (unclaimed.state != form::fetching) free(unclaimed);
}

std::size_t inbound::evict() noexcept {
  std::size_t evicted = 0;
  for (inbound_lane& each : lanes_.all()) {
    if (each.shared.in_use) continue;
    for (; !each.own.messages.empty(); ++evicted) {
      waiting_message& unread = *each.own.messages.oldest_first().front();
      each.remove(unread);
      free(unread);
    }
  }
  return evicted;
}

void inbound::end_turn() {
  for (inbound_lane& starved : starved_) {
    if (starved.feed()) starved.unlink();
  }
}

void inbound::on_tick() {
  constexpr unsigned whole_timeout = transport::session::ticks_per_timeout;
  for (inbound_lane& starved : starved_) {
    if (++starved.full_ticks <= whole_timeout) continue;
    while (receive_operation* hopeless = starved.own.receives.oldest()) {
      posted_receives::remove(*hopeless);
      home_.engine().complete(*hopeless, errc::backlog_full);
    }
  }
  if (assembling() && ++stalled_ticks_ > whole_timeout) home_.drop(errc::peer_lost);
}

void inbound::void_offers(form why) noexcept {
  if (ending_) return;
  new_offers_ = why;
  while (waiting_message* offered = offers_.pop_front()) {
    offered->state = why;
    if (offered->is_copy) home_.writer.control(refuse_frame{offered->offer_id});
  }
  for (inbound_lane& each : lanes_.all()) hide_last_gaps(each);
}

void inbound::hide_last_gaps(inbound_lane& lane) noexcept {
  const auto& unread = lane.own.messages.oldest_first();
  while (!unread.empty() && failure_of(*unread.back())) {
    waiting_message& last = *unread.back();
    lane.remove(last);
    lane.void_offers.push_front(last);
  }
}

void inbound::finish(std::error_code error) {
  if (ending_) return;
  ending_ = error;
  starved_.clear();
  unfilled_ = {};
  if (filled_message_ != nullptr) free(*std::exchange(filled_message_, nullptr));
  for (inbound_lane& each : lanes_.all()) {
    each.window.close();
    while (receive_operation* hopeless = each.own.receives.oldest()) {
      posted_receives::remove(*hopeless);
      home_.engine().complete(*hopeless, error);
    }
  }
  if (receive_operation* unfilled = std::exchange(filled_receive_, nullptr)) {
    on_receive_interrupted(lane(unfilled->target.channel), UINT64_MAX, *unfilled, error);
  }
  home_.transfers_in.fail_all(error);
  for (inbound_lane& each : lanes_.all()) {
    hide_last_gaps(each);
    while (waiting_message* missing = each.void_offers.pop_front()) free(*missing);
  }
}

}  // namespace weft::detail
