// The part of `matcher` that deals with batches.
//
// A batch waits with one slot at a time, and is in no mailbox while a transfer fills one. If all
// its slots have one match, later receives with that match *follow* it: they wait until it has
// ended.
#include <algorithm>

#include <weft/batch.hpp>

#include "matcher.hpp"

namespace weft::detail {
namespace {

// That one batch takes before the loop may go on.
constexpr std::size_t most_bytes_per_step = 256 << 10;

bool same_match(match one, match other) noexcept {
  return one.mask == other.mask && one.accepts(other.tag);
}

bool is_uniform(batch_receive& batch) noexcept {
  const auto like_the_first = [&](const incoming& each) {
    return same_match(each.wanted, batch.slots[0].wanted);
  };
  batch.known_uniform = batch.known_uniform || std::ranges::all_of(batch.slots, like_the_first);
  return batch.known_uniform && batch.slots.size() > 1;
}

}  // namespace

// Only now is it worth looking at every slot.
[[gnu::noinline]] batch_receive* matcher::find_leader(posted_receives& among,
                                                      match wanted) noexcept {
  const auto starts_alike = [&](const batch_receive& each) {
    return same_match(each.slots[0].wanted, wanted);
  };
  while (batch_receive* found =
             among.leaders.find(posted_receives::key_of(wanted.tag, wanted.mask), starts_alike)) {
    if (is_uniform(*found)) return found;
    among.leaders.erase(*found);
  }
  return nullptr;
}

[[gnu::noinline]] void matcher::start_batch(batch_receive& batch, message_reader* bound) {
  if (batch.slots.empty()) return engine_.complete(batch);
  if (!engine_.env.regions.empty()) {
    for (const incoming& each : batch.slots) engine_.pin(batch, part_of(each.space));
  }
  // What an earlier use has left would hold those peers open while this one waits.
  for (auto slot = batch.slots.begin();
       bound == nullptr && slot != batch.slots.end() && slot->source; ++slot)
    slot->source = {};
  aim(batch);
  batch.first_key = posted_receives::key_of(batch.tag, batch.mask);
  if (batch_receive* leader = leader_of(batch)) return leader->followers.push_back(batch);

  for (std::size_t bytes = 0; batch.count < batch.slots.size() && bytes < most_bytes_per_step;) {
    message_reader* from = reader_for(bound, batch.target.channel, batch.slots[batch.count].wanted);
    const std::size_t before = from != nullptr ? from->position() : 0;
    if (!take_in_place(batch, from)) break;
    bytes += from->position() - before;
  }
  if (batch.count < batch.slots.size()) scope_of(batch).leaders.push_back(batch);
  go_on(batch);
}

void matcher::aim(batch_receive& batch) noexcept {
  const incoming& next = batch.slots[batch.count];
  batch.tag = next.wanted.tag;
  batch.mask = next.wanted.mask;
  batch.next_part = part_of(next.space);
  batch.bytes = list_of(batch.next_part);
}

[[gnu::noinline]] void matcher::go_on(batch_receive& batch) noexcept {
  if (batch.count == batch.slots.size()) return complete(batch);
  if (batch.cancelled && batch.count < batch.least) return complete(batch, aborted());
  aim(batch);
  batch.rank = next_rank();
  seek(batch);
}

// Each message that a batch is given brings it back here, so only the outermost call loops.
[[gnu::noinline]] void matcher::seek(receive_operation& receive) noexcept {
  batch_receive* batch = as_batch(receive);
  if (batch == nullptr) return match_or_wait(receive);
  if (std::exchange(batch->seeking, true)) return;
  for (std::size_t bytes = 0; !batch->done && batch->posted_in == nullptr && !batch->in_transfer;
       bytes += cost_of(batch->size)) {
    if (batch->count >= batch->least) {
      const waiting_message* next = oldest_stored(receive, receive.wanted());
      if (next == nullptr || next->state != waiting_message::form::eager ||
          next->size > batch->bytes.size || bytes >= most_bytes_per_step) {
        complete(receive);
        break;
      }
    } else if (bytes >= most_bytes_per_step) {
      pause(*batch);
      break;
    }
    match_or_wait(receive);
  }
  batch->seeking = false;
}

void matcher::pause(batch_receive& batch) noexcept {
  paused_.push_back(batch);
  engine_.env.timers.expire_within(pause_, transport::duration{1});
}

void matcher::resume_batches() noexcept {
  memory::intrusive_list<operation> resumed;
  resumed.append(paused_);
  while (operation* next = resumed.pop_front()) seek(static_cast<receive_operation&>(*next));
  engine_.traffic = true;
}

// The first follower that can lead takes over those behind it.
[[gnu::noinline]] void matcher::release_followers(batch_receive& ended) noexcept {
  if (!memory::linked<memory::in_order<batch_receive>>(ended)) return;
  posted_receives& among = scope_of(ended);
  among.leaders.erase(ended);
  while (auto* next = static_cast<receive_operation*>(ended.followers.pop_front())) {
    batch_receive* heir = as_batch(*next);
    if (heir == nullptr || !is_uniform(*heir)) {
      seek(*next);
      continue;
    }
    heir->followers.append(ended.followers);
    among.leaders.push_back(*heir);
    pause(*heir);
  }
}

}  // namespace weft::detail
