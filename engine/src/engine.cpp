#include <cstdio>

#include <asio/ip/tcp.hpp>
#include <asio/version.hpp>
#include <fmt/format.h>

#include <weft/engine.hpp>
#include <weft/error.hpp>
#include <weft/info.hpp>
#include <weft/transport/catalogue.hpp>

#include "core.hpp"
#include "progress.hpp"

namespace weft {
namespace {

using detail::core;

transport::address numeric(std::string_view text, const asio::any_io_executor& executor) {
  transport::address parsed = transport::address::parse(text);
  if (!parsed.needs_lookup()) return parsed;
  std::error_code error;
  const auto found = asio::ip::tcp::resolver{executor}.resolve(parsed.host, "", error);
  if (error) throw std::system_error{errc::host_not_found, parsed.to_string()};
  parsed.host = found.begin()->endpoint().address().to_string();
  return parsed;
}

}  // namespace

engine::engine(const executor_type& executor) : engine{executor, options{}} {}

engine::engine(const executor_type& executor, const options& chosen)
    : receiver{{detail::progress::start(executor, chosen)}} {}

engine& engine::operator=(engine&& other) noexcept {
  engine replaced{std::move(other)};
  std::swap<receiver>(*this, replaced);
  return *this;
}

engine::~engine() {
  if (!handle().held || core::of(handle()).inherited()) return;
  core& home = core::of(handle());
  const auto lock = home.lock();
  if (const auto limit = home.settings.report_leaks) {
    static_cast<void>(
        transport::attempt([&] { return std::fputs(leaks(*limit).text().c_str(), stderr); }));
  }
  home.enter();
  home.abandon();
}

listener engine::listen(std::string_view address) {
  const transport::address local = numeric(address, get_executor());
  core& home = core::of(handle());
  const auto lock = home.lock();
  home.enter();
  return home.listen(local);
}

engine_counters engine::counters() const {
  core& home = core::of(handle().checked());
  const auto lock = home.lock();
  return home.counters();
}

listener& listener::operator=(listener&& other) noexcept {
  if (this == &other) return *this;
  close();
  engine_ = std::move(other.engine_);
  acceptor_ = std::move(other.acceptor_);
  address_ = std::move(other.address_);
  return *this;
}

void listener::close() noexcept {
  if (!engine_.held || core::of(engine_).inherited()) return;
  core& home = core::of(engine_);
  const auto lock = home.lock();
  if (const auto open = acceptor_.lock()) {
    home.enter();
    home.stop_listening(*open);
  }
}

library_info info() {
  library_info result{.version = WEFT_VERSION,
                      .wire_version = transport::wire_version(),
                      .asio_version = fmt::format("{}.{}.{}", ASIO_VERSION / 100000,
                                                  ASIO_VERSION / 100 % 1000, ASIO_VERSION % 100),
                      .libfabric_version = transport::libfabric_version(),
                      .transports = {}};
  for (const transport::availability& each : transport::survey()) {
    result.transports.push_back({each.scheme, each.usable, each.detail, each.named});
  }
  return result;
}

}  // namespace weft
