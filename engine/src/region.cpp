#include <stdexcept>

#include <fmt/format.h>

#include <weft/engine.hpp>
#include <weft/region.hpp>

#include "core.hpp"

namespace weft {
namespace detail {
namespace {

void cut_off_if_not_ours(core& engine, const memory::region_record& region) {
  if (!region.allocated()) engine.grants.cut_off(region);
}

}  // namespace

void access_operation::begin() { target.held->leased->accesses().start(*this); }

bool access_operation::withdraw() { return target.held->leased->accesses().withdraw(*this); }

void revoke_operation::begin() { core::of(target).grants.revoke(id_, this); }

region_owner::~region_owner() {
  if (record == nullptr || core::of(engine).inherited()) return;
  const entered_core inner{engine};
  inner->grants.revoke_all(*record, grant_record::phase::dropped);
  cut_off_if_not_ours(inner.engine, *record);
  inner->env.regions.release(*record);
}

void release_operation::begin() {
  core& inner = core::of(target);
  awaited_ = std::exchange(region_.record, nullptr);
  awaited_->on_unused = [this, &inner] { inner.complete(*this); };
  inner.grants.revoke_all(*awaited_, grant_record::phase::revoked);
  inner.env.regions.release(*awaited_);
}

bool release_operation::withdraw() {
  core& inner = core::of(target);
  const auto kept = memory::registry::pinned(*awaited_);
  awaited_->on_unused = nullptr;
  inner.grants.revoke_all(*awaited_, grant_record::phase::dropped);
  cut_off_if_not_ours(inner, *awaited_);
  return true;
}

}  // namespace detail

using detail::core, detail::entered_core, detail::locked_core;

grant& grant::operator=(grant&& other) noexcept {
  grant replaced{std::move(other)};
  std::swap(engine_, replaced.engine_);
  std::swap(handle_, replaced.handle_);
  return *this;
}

grant::~grant() {
  if (!engine_.held || core::of(engine_).inherited()) return;
  entered_core{engine_}->grants.revoke(handle_.grant_id(), nullptr);
}

std::span<std::byte> region::bytes() const noexcept {
  return owned_.record != nullptr ? owned_.record->bytes : std::span<std::byte>{};
}

grant region::grant(const peer& borrower, access rights, const extents& parts) const {
  core& inner = core::of(owned_.engine.checked());
  if (&core::of(detail::handle_of(borrower).checked()) != &inner) {
    throw std::invalid_argument{"weft: a region can be lent only to a peer of its own engine"};
  }
  for (const extent& each : parts.list()) {
    if (each.offset <= size() && each.size <= size() - each.offset) continue;
    throw std::out_of_range{fmt::format("weft: {} bytes at offset {} are not all in a region of {}",
                                        each.size, each.offset, size())};
  }
  const auto lock = inner.lock();
  return {owned_.engine,
          inner.grants.lend(*owned_.record, detail::handle_of(borrower).held->leased->number(),
                            rights, parts.list())};
}

void region::register_now() const {
  const locked_core inner{owned_.engine};
  if (const std::error_code error = inner->env.regions.register_everywhere(*owned_.record)) {
    throw std::system_error{error, fmt::format("registering {} bytes", size())};
  }
}

region engine::allocate(std::size_t size, memory::call_site where) {
  return region{{handle(), locked_core{handle()}->env.regions.allocate(size, where)}};
}

region engine::register_memory(std::span<std::byte> bytes, memory::call_site where) {
  return region{{handle(), locked_core{handle()}->env.regions.adopt(bytes, where)}};
}

leak_report engine::leaks(std::size_t limit) const {
  const locked_core inner{handle()};
  leak_report report;
  for (const memory::region_record& each : inner->env.regions.alive()) {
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
