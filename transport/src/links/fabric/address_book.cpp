#include "address_book.hpp"

#include <algorithm>
#include <utility>

#include <rdma/fi_errno.h>

#include <weft/error.hpp>

namespace weft::transport::fabric {
namespace {

// A peer that has stopped holds its copies, and their places in the queue that all peers share.
// So each may have only so many, and only a part of what is left.
constexpr std::size_t most_copies_per_destination = 320;
constexpr std::size_t share_of_copies = 3;
// Of its paths, each may hold a quarter of what it leaves, so that none shuts out another.
constexpr std::size_t share_of_path = 4;

// A provider that cannot reach a peer answers -FI_EAGAIN for ever, and may dial at every try. After
// this long the packets count as lost, so that their sender backs off.
constexpr duration longest_refusal = std::chrono::milliseconds{20};

constexpr duration sweep_interval = std::chrono::seconds{1};

}  // namespace

destination::~destination() {
  for (memory::fragment& copy : copies_) copy.release();
}

bool destination::send(endpoint& from, std::uint64_t path,
                       std::span<const std::byte> packet) noexcept {
  const ssize_t result = device_.sends_datagrams()
                             ? fi_inject(from.get(), packet.data(), packet.size(), index_)
                             : post_copy(from, path, packet);
  if (result != -FI_EAGAIN) {
    device_.note_result("a send", result);
    refusing_since_ = instant::max();
    return true;
  }
  if (device_.sends_datagrams()) return false;
  const instant now = device_.env().timers.now();
  refusing_since_ = std::min(refusing_since_, now);
  return now - refusing_since_ > longest_refusal;
}

bool destination::has_room_for(std::uint64_t path) const noexcept {
  std::size_t held = 0;
  for (const memory::fragment& copy : copies_) held += copy.sequence == path ? 1 : 0;
  return copy_count_ == 0 ||
         (share_of_path * held) + copy_count_ <
             std::min(most_copies_per_destination, device_.copies_left() / share_of_copies);
}

// Even a short packet is not injected, since nothing would tell when its place is free again.
ssize_t destination::post_copy(endpoint& from, std::uint64_t path,
                               std::span<const std::byte> packet) noexcept {
  memory::fragment* copy = has_room_for(path) ? device_.copy_of(packet) : nullptr;
  if (copy == nullptr) return -FI_EAGAIN;
  copy->peer = this;
  copy->sequence = path;
  copies_.push_back(*copy);
  ++copy_count_;
  clear_errno();
  const ssize_t result = from.send(*copy, index_);
  if (result != 0) on_sent(*copy);
  return result;
}

void destination::on_sent(memory::fragment& copy) {
  --copy_count_;
  copy.release();
}

address_book::address_book(domain& device) : device_{device} {
  fi_av_attr attributes{};
  attributes.type = FI_AV_TABLE;
  attributes.count = 64;
  vector_ = open_object<fid_av>("fi_av_open", [&](fid_av** out) {
    return fi_av_open(device.handle(), &attributes, out, nullptr);
  });
}

destination& address_book::enter(const endpoint_name& name) {
  auto found = known_.find(name.bytes());
  if (found == known_.end()) {
    found = known_.try_emplace(name.bytes(), device_, FI_ADDR_NOTAVAIL).first;
    const int inserted =
        fi_av_insert(vector_.get(), name.bytes().data(), 1, &found->second.index_, 0, nullptr);
    if (inserted != 1) {
      known_.erase(found);
      must(inserted, "fi_av_insert");
      throw std::system_error{errc::bad_address, "nothing can be sent to that address"};
    }
  }
  ++found->second.paths_;
  return found->second;
}

void address_book::leave(const endpoint_name& name) noexcept {
  const auto found = known_.find(name.bytes());
  if (--found->second.paths_ > 0) return;
  if (device_.sends_datagrams()) {
    remove(found);
  } else {
    found->second.used_lately_ = true;
    device_.env().timers.expire_within(sweeper_, sweep_interval);
  }
}

address_book::table::iterator address_book::remove(table::iterator unused) noexcept {
  device_.note_result("fi_av_remove", fi_av_remove(vector_.get(), &unused->second.index_, 1, 0));
  return known_.erase(unused);
}

// To remove a name that a posted send refers to is undefined.
void address_book::sweep() {
  for (auto each = known_.begin(); each != known_.end();) {
    destination& entry = each->second;
    if (entry.paths_ > 0) {
      ++each;
    } else if (std::exchange(entry.used_lately_, false) || entry.copy_count_ > 0) {
      device_.env().timers.expire_within(sweeper_, sweep_interval);
      ++each;
    } else {
      each = remove(each);
    }
  }
}

}  // namespace weft::transport::fabric
