#include "ledger.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "demands.hpp"

namespace weft::strict {
namespace {

constexpr std::byte scribble{0xa5};
constexpr std::size_t watched_bytes = 64;

std::uintptr_t address_of(std::span<const std::byte> bytes) {
  return reinterpret_cast<std::uintptr_t>(bytes.data());
}

bool within(std::uint64_t first, std::size_t size, std::uint64_t base, std::size_t limit) {
  return first >= base && size <= limit && first - base <= limit - size;
}

bool is_mapped(std::span<const std::byte> bytes) {
  const std::size_t lead = address_of(bytes) % static_cast<std::size_t>(getpagesize());
  return msync(const_cast<std::byte*>(bytes.data()) - lead, lead + bytes.size(), MS_ASYNC) == 0;
}

std::span<std::byte> scratch_of(void* context) {
  return {static_cast<std::byte*>(context), sizeof(fi_context2)};
}

}  // namespace

ledger& ledger::get() {
  static auto& instance = *new ledger;  // Objects may outlive statics.
  return instance;
}

void ledger::open_region(const fid* id, const region& opened) {
  const demands& mode = demands::get();
  require(!mode.allocated || is_mapped(opened.bytes), "a region must be mapped memory");
  require(!mode.key32 || opened.key <= UINT32_MAX, "a key must fit in 32 bits");
  const std::scoped_lock lock{guard_};
  regions_[id] = opened;
}

void ledger::bind_region(const fid* id, const fid* endpoint) {
  const std::scoped_lock lock{guard_};
  region& known = regions_.at(id);
  require(demands::get().endpoint, "a region is bound only under FI_MR_ENDPOINT");
  require(known.bound_to == nullptr && endpoints_.contains(endpoint),
          "a region is bound once, to an open endpoint");
  known.bound_to = endpoint;
}

void ledger::enable_region(const fid* id) {
  const std::scoped_lock lock{guard_};
  region& known = regions_.at(id);
  require(known.bound_to != nullptr, "a region must be bound before it is enabled");
  known.enabled = true;
}

// A bound region has to close before its endpoint, and so before a send can be got rid of.
void ledger::close_region(const fid* id) {
  const std::scoped_lock lock{guard_};
  const auto uses_it = [id](const auto& each) { return each.second.descriptor == id; };
  require(regions_.at(id).bound_to != nullptr || std::ranges::none_of(posted_, uses_it),
          "a region must stay open while an operation uses it");
  regions_.erase(id);
}

void ledger::open_endpoint(const fid* id, const fid* domain) {
  const std::scoped_lock lock{guard_};
  endpoints_[id] = {.domain = domain};
}

void ledger::bind_names(const fid* endpoint, const fid* vector) {
  const std::scoped_lock lock{guard_};
  endpoints_.at(endpoint).names = vector;
}

void ledger::close_endpoint(const fid* id) {
  const std::scoped_lock lock{guard_};
  require(
      std::ranges::none_of(regions_, [id](const auto& each) { return each.second.bound_to == id; }),
      "a bound region must be closed before its endpoint");
  std::erase_if(posted_, [id](const auto& each) { return each.second.endpoint == id; });
  endpoints_.erase(id);
}

void ledger::remove_name(const fid* vector, fi_addr_t name) {
  const std::scoped_lock lock{guard_};
  for (const auto& [context, each] : posted_) {
    require(each.to != name || endpoints_.at(each.endpoint).names != vector,
            "a name must stay in its vector while a send refers to it");
  }
}

void ledger::check_descriptor(const operation& started) const {
  const auto found = regions_.find(started.descriptor);
  require(found != regions_.end(), "an operation needs the descriptor of an open region");
  const region& known = found->second;
  require(known.domain == endpoints_.at(started.endpoint).domain,
          "a descriptor is good only in its own domain");
  require(within(address_of(started.bytes), started.bytes.size(), address_of(known.bytes),
                 known.bytes.size()),
          "a descriptor must cover its buffer");
  require((known.rights & started.right) != 0, "a region must allow the operation");
  require(!demands::get().endpoint || (known.enabled && known.bound_to == started.endpoint),
          "a region must be bound to the endpoint that uses it, and enabled");
}

void ledger::post(const operation& started) {
  const demands& mode = demands::get();
  const std::scoped_lock lock{guard_};
  if (mode.local || started.descriptor != nullptr) check_descriptor(started);
  if (mode.context2) {
    require(started.context != nullptr && !posted_.contains(started.context),
            "an operation needs an fi_context2 of its own");
    std::ranges::fill(scratch_of(started.context), scribble);
  }
  // The source of a write may be lent memory, which its owner is free to change.
  const std::size_t watched = started.right == FI_SEND ? watched_bytes : 0;
  const auto head = started.bytes.first(std::min(started.bytes.size(), watched));
  posted_.emplace(started.context, posted{started, {head.begin(), head.end()}});
}

void ledger::check_target(std::uint64_t key, std::uint64_t address, std::size_t size) {
  const std::scoped_lock lock{guard_};
  for (const auto& [id, known] : regions_) {
    require(known.key == key || known.requested_key != key, "a write needs the provider's key");
    if (known.key != key) continue;
    const std::uint64_t base = demands::get().virt_addr ? address_of(known.bytes) : 0;
    require(within(address, size, base, known.bytes.size()), "a write must lie inside its target");
    require((known.rights & FI_REMOTE_WRITE) != 0, "a target must allow writes");
  }
}

void ledger::finish(void* context) {
  const std::scoped_lock lock{guard_};
  const auto found = posted_.find(context);
  if (found == posted_.end()) return;  // Its endpoint has closed.
  const posted& done = found->second;
  const auto is_scribble = [](std::byte each) { return each == scribble; };
  require(!demands::get().context2 || std::ranges::all_of(scratch_of(context), is_scribble),
          "an fi_context2 is the provider's until the completion");
  require(std::ranges::equal(done.head, done.bytes.first(done.head.size())),
          "a buffer must not change while it is being sent");
  posted_.erase(found);
}

}  // namespace weft::strict
