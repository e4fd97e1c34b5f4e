#include <algorithm>
#include <cassert>

#include <weft/memory/registry.hpp>

namespace weft::memory {
namespace {

interval interval_of(std::span<const std::byte> bytes) noexcept {
  const auto base = reinterpret_cast<std::uintptr_t>(bytes.data());
  return {base, base + bytes.size()};
}

}  // namespace

void registry::unpin::operator()(region_record* pinned) const noexcept {
  if (--pinned->pins_ == 0 && pinned->released_) pinned->registry_->retire(*pinned);
}

registry::~registry() {
  assert(alive_.empty() && pinned_after_release_.empty());
  while (region_record* idle = cached_.front()) take_idle(*idle);
}

region_record& registry::allocate(std::size_t size, call_site where) {
  region_record* idle = cached_.find([rounded = pages::rounded(size)](const region_record& each) {
    return each.pool_pages_.bytes().size() == rounded;
  });
  auto region = idle != nullptr ? take_idle(*idle) : std::make_unique<region_record>();
  if (idle == nullptr) region->pool_pages_ = pages::allocate(size);
  const auto bytes = region->pool_pages_.bytes().first(size);
  return admit(std::move(region), bytes, where);
}

region_record& registry::adopt(std::span<std::byte> bytes, call_site where) {
  return admit(std::make_unique<region_record>(), bytes, where);
}

region_record& registry::admit(std::unique_ptr<region_record> region, std::span<std::byte> bytes,
                               call_site where) {
  region->registry_ = this;
  region->bytes = bytes;
  region->made_at = where;
  region->released_ = false;
  tree_.insert(interval_of(bytes), *region);
  alive_.push_back(*region);
  return *region.release();
}

void registry::release(region_record& region) noexcept {
  tree_.erase(interval_of(region.bytes), region);
  region.released_ = true;
  region.unlink();
  pinned_after_release_.push_back(region);
  if (region.pins_ == 0) retire(region);
}

void registry::retire(region_record& unused) noexcept {
  const auto tell = std::exchange(unused.on_unused, nullptr);
  const std::size_t size = unused.pool_pages_.bytes().size();
  unused.unlink();
  if (unused.allocated() && size <= caps_.bytes) {
    cached_.push_front(unused);
    ++idle_.count;
    idle_.bytes += size;
    while (idle_.count > caps_.count || idle_.bytes > caps_.bytes) take_idle(*cached_.back());
  } else {
    delete &unused;
  }
  if (tell) tell();
}

std::unique_ptr<region_record> registry::take_idle(region_record& idle) noexcept {
  idle.unlink();
  --idle_.count;
  idle_.bytes -= idle.pool_pages_.bytes().size();
  return std::unique_ptr<region_record>{&idle};
}

region_record* registry::covering(std::span<const std::byte> bytes) const noexcept {
  return tree_.covering(interval_of(bytes));
}

void registry::detach(registrar& device) noexcept {
  std::erase(devices_, &device);
  for (const auto* list : {&alive_, &pinned_after_release_, &cached_}) {
    for (region_record& each : *list) {
      std::erase_if(each.registrations_, [&](const auto& made) { return made.first == &device; });
    }
  }
}

// An allocation is registered whole, since its next user may ask for more of it.
const registration* registry::registration_of(region_record& region, registrar& device,
                                              std::error_code& error) {
  for (const auto& [with, made] : region.registrations_) {
    if (with != &device) continue;
    ++reused_;
    return &made;
  }
  const auto whole = region.allocated() ? region.pool_pages_.bytes() : region.bytes;
  registration made = device.register_memory(whole, access::remote_write, error);
  if (error) return nullptr;
  ++made_;
  return &region.registrations_.emplace_back(&device, std::move(made)).second;
}

registration registry::register_memory(registrar& device, std::span<const std::byte> bytes,
                                       access wanted, std::error_code& error) {
  if (!device.needs_registration(wanted)) return {};
  region_record* region = covering(bytes);
  if (region == nullptr) {
    registration made = device.register_memory(bytes, wanted, error);
    if (!error) ++made_;
    return made;
  }
  const registration* whole = registration_of(*region, device, error);
  if (whole == nullptr) return {};
  const auto offset = static_cast<std::uint64_t>(bytes.data() - region->bytes.data());
  return {.handle = {pinned(*region).release(),
                     [](void* held) { unpin{}(static_cast<region_record*>(held)); }},
          .descriptor = whole->descriptor,
          .remote = {whole->remote.key, whole->remote.address + offset}};
}

std::error_code registry::register_everywhere(region_record& region) {
  const std::size_t before = region.registrations_.size();
  std::error_code error;
  for (registrar* device : devices_) {
    if (region.bytes.empty() || registration_of(region, *device, error) != nullptr) continue;
    region.registrations_.resize(before);
    break;
  }
  return error;
}

}  // namespace weft::memory
