#include <cstdio>

#include <weft/engine.hpp>
#include <weft/error.hpp>
#include <weft/info.hpp>
#include <weft/transport/catalogue.hpp>

#include "core.hpp"
#include "loop/asio_driver.hpp"
#include "loop/host_lookup.hpp"

namespace weft {
namespace {

using detail::core, detail::entered_core, detail::locked_core;

detail::lease_ptr start_engine(const engine::executor_type& executor, const options& chosen) {
  return detail::asio_driver::start(executor, [&](detail::driver& runner,
                                                  transport::descriptor_set& wakers) {
    const auto open = [&wakers](const transport::first_use& first, transport::environment& env) {
      return transport::open_network(first, env, wakers);
    };
    return std::make_shared<core>(chosen, transport::random_source{}, open, runner);
  });
}

}  // namespace

engine::engine(const executor_type& executor) : engine{executor, options{}} {}

engine::engine(const executor_type& executor, const options& chosen)
    : engine_ref{detail::handle{start_engine(executor, chosen)}} {}

engine& engine::operator=(engine&& other) noexcept {
  engine replaced{std::move(other)};
  std::swap<receiver>(*this, replaced);
  return *this;
}

engine::~engine() {
  if (!handle().held || core::of(handle()).inherited()) return;
  const entered_core inner{handle()};
  if (const auto limit = inner->settings.report_leaks) {
    static_cast<void>(
        memory::attempt([&] { return std::fputs(leaks(*limit).text().c_str(), stderr); }));
  }
  inner->abandon();
}

listener engine_ref::listen(std::string_view address, std::string_view secret) const {
  transport::address local = transport::address::parse(address);
  local.secret = secret;
  if (local.needs_lookup()) {
    const std::vector<std::string> hosts = detail::look_up_now(get_executor(), local.host);
    if (hosts.empty()) throw std::system_error{errc::host_not_found, local.to_string()};
    local.host = hosts.front();
  }
  return entered_core{handle()}->listen(local);
}

peer engine_ref::connect_to_self() const { return entered_core{handle()}->connect_to_self(); }

engine_counters engine_ref::counters() const { return locked_core{handle()}->counters(); }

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
  const entered_core inner{engine_};
  if (const auto open = acceptor_.lock()) inner->stop_listening(*open);
}

library_info info() {
  library_info result{.version = WEFT_VERSION,
                      .wire_version = transport::wire_version(),
                      .asio_version = detail::asio_driver::version(),
                      .libfabric_version = transport::libfabric_version(),
                      .transports = {}};
  for (const transport::availability& each : transport::survey()) {
    result.transports.push_back({each.scheme, each.usable, each.detail, each.named});
  }
  return result;
}

}  // namespace weft
