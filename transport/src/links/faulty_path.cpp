#include "faulty_path.hpp"

#include <algorithm>

namespace weft::transport {
namespace {

constexpr duration longest_reordering = std::chrono::microseconds{200};
constexpr duration longest_bottleneck_queue = std::chrono::milliseconds{2};

}  // namespace

bool faulty_path::happens(double chance) noexcept {
  return chance > 0 && static_cast<double>(source_.random.next() >> 11U) * 0x1p-53 < chance;
}

bool faulty_path::send(memory::fragment& outgoing) noexcept {
  if (happens(source_.env.injected.reset)) sever();
  const bool packet = outgoing.kind != memory::fragment_class::user;
  return (packet && intercept(outgoing.bytes())) || sound_->send(outgoing);
}

void faulty_path::inject(std::span<const std::byte> packet) noexcept {
  if (spares_injected_ || !intercept(packet)) sound_->inject(packet);
}

// False if the packet is to go on its way as it is.
bool faulty_path::intercept(std::span<const std::byte> packet) noexcept {
  const faults& wanted = source_.env.injected;
  timer_queue& timers = source_.env.timers;
  const instant now = timers.now();
  if (now >= partition_end_ && happens(wanted.partition))
    partition_end_ = now + wanted.partition_time;
  if (now < partition_end_ || happens(wanted.loss)) return true;

  instant due = now;
  if (const std::size_t rate = wanted.bottleneck_bytes_per_second; rate > 0) {
    if (source_.bottleneck_free > now + longest_bottleneck_queue) return true;
    const std::chrono::nanoseconds crossing{packet.size() * 1'000'000'000 / rate};
    due = source_.bottleneck_free = std::max(source_.bottleneck_free, now) + crossing;
  }
  due += wanted.delay;
  if (happens(wanted.reordering)) {
    due += longest_reordering * static_cast<int>(1 + (source_.random.next() % 100)) / 100;
  }
  const bool corrupted = happens(wanted.corruption);
  const bool duplicated = happens(wanted.duplication);
  if (due == now && !corrupted && !duplicated) return false;

  // With no memory to hold it back in, it is lost.
  static_cast<void>(memory::attempt([&] {
    auto& copy = held_.emplace(due, std::vector(packet.begin(), packet.end()))->second;
    if (duplicated) held_.emplace(due, copy);
    if (!corrupted) return;
    const std::uint64_t bit = source_.random.next() % (copy.size() * 8);
    copy[bit / 8] ^= std::byte{1} << (bit % 8);
  }));
  release_due();
  return true;
}

void faulty_path::release_due() {
  timer_queue& timers = source_.env.timers;
  for (; !held_.empty() && held_.begin()->first <= timers.now(); held_.erase(held_.begin())) {
    sound_->inject(held_.begin()->second);
  }
  if (!held_.empty()) timers.expire_by(releaser_, held_.begin()->first);
}

}  // namespace weft::transport
