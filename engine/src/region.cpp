#include <stdexcept>

#include <fmt/format.h>

#include <weft/engine.hpp>
#include <weft/region.hpp>

#include "core.hpp"

namespace weft {
namespace detail {
namespace {

void cut_off_if_not_ours(core& engine, const memory::region_record& region) {
  if (!region.allocated()) engine.lent.cut_off(region);
}

}  // namespace

void access_operation::begin() { target.held->leased->borrowed.start(*this); }

bool access_operation::withdraw() { return target.held->leased->borrowed.withdraw(*this); }

void revoke_operation::begin() { core::of(target).lent.revoke(id_, this); }

region_owner::~region_owner() {
  if (record == nullptr || core::of(engine).inherited()) return;
  core& home = core::of(engine);
  const auto lock = home.lock();
  home.enter();
  home.lent.revoke_all(*record, loan::phase::dropped);
  cut_off_if_not_ours(home, *record);
  home.shared.regions.release(*record);
}

void release_operation::begin() {
  core& home = core::of(target);
  awaited_ = std::exchange(region_.record, nullptr);
  awaited_->on_unused = [this, &home] { home.complete(*this); };
  home.lent.revoke_all(*awaited_, loan::phase::revoked);
  home.shared.regions.release(*awaited_);
}

bool release_operation::withdraw() {
  core& home = core::of(target);
  const auto kept = memory::registry::pinned(*awaited_);
  awaited_->on_unused = nullptr;
  home.lent.revoke_all(*awaited_, loan::phase::dropped);
  cut_off_if_not_ours(home, *awaited_);
  return true;
}

}  // namespace detail

using detail::core;

grant& grant::operator=(grant&& other) noexcept {
  grant replaced{std::move(other)};
  std::swap(engine_, replaced.engine_);
  std::swap(handle_, replaced.handle_);
  return *this;
}

grant::~grant() {
  if (!engine_.held || core::of(engine_).inherited()) return;
  core& home = core::of(engine_);
  const auto lock = home.lock();
  home.enter();
  home.lent.revoke(handle_.grant_id(), nullptr);
}

std::span<std::byte> region::bytes() const noexcept {
  return owned_.record != nullptr ? owned_.record->bytes : std::span<std::byte>{};
}

grant region::grant(const peer& borrower, access rights, const extents& parts) const {
  core& home = core::of(owned_.engine.checked());
  if (&core::of(borrower.handle().checked()) != &home) {
    throw std::invalid_argument{"weft: a region can be lent only to a peer of its own engine"};
  }
  for (const extent& each : parts.list()) {
    if (each.offset <= size() && each.size <= size() - each.offset) continue;
    throw std::out_of_range{fmt::format("weft: {} bytes at offset {} are not all in a region of {}",
                                        each.size, each.offset, size())};
  }
  const auto lock = home.lock();
  return {owned_.engine,
          home.lent.lend(*owned_.record, borrower.handle().held->leased->serial_number, rights,
                         parts.list())};
}

void region::register_now() const {
  core& home = core::of(owned_.engine.checked());
  const auto lock = home.lock();
  if (const std::error_code error = home.shared.regions.register_everywhere(*owned_.record)) {
    throw std::system_error{error, fmt::format("registering {} bytes", size())};
  }
}

region engine::allocate(std::size_t size, memory::call_site where) {
  core& home = core::of(handle().checked());
  const auto lock = home.lock();
  return region{{handle(), home.shared.regions.allocate(size, where)}};
}

region engine::register_memory(asio::mutable_buffer bytes, memory::call_site where) {
  core& home = core::of(handle().checked());
  const auto lock = home.lock();
  const std::span adopted{static_cast<std::byte*>(bytes.data()), bytes.size()};
  return region{{handle(), home.shared.regions.adopt(adopted, where)}};
}

leak_report engine::leaks(std::size_t limit) const {
  core& home = core::of(handle().checked());
  const auto lock = home.lock();
  leak_report report;
  for (const memory::region_record& each : home.shared.regions.alive()) {
    if (report.listed.size() == limit) {
      ++report.unlisted;
    } else {
      report.listed.push_back(
          {each.bytes.data(), each.bytes.size(), each.made_at.file, each.made_at.line});
    }
  }
  return report;
}

std::string leak_report::text() const {
  std::string lines;
  for (const entry& each : listed) {
    lines += fmt::format("weft: a region of {} bytes at {} is still alive; it was made at {}:{}\n",
                         each.size, each.address, each.file, each.line);
  }
  if (unlisted > 0) lines += fmt::format("weft: {} more regions are still alive\n", unlisted);
  return lines;
}

}  // namespace weft
