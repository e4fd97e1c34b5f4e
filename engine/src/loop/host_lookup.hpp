#pragma once

#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include <asio/ip/tcp.hpp>

#include <weft/memory/attempt.hpp>

namespace weft::detail {

[[nodiscard]] inline std::vector<std::string> numeric_hosts(
    const asio::ip::tcp::resolver::results_type& all) {
  std::vector<std::string> hosts;
  for (const auto& each : all) hosts.push_back(each.endpoint().address().to_string());
  return hosts;
}

/// The numeric addresses of `host`, or none. It blocks.
[[nodiscard]] inline std::vector<std::string> look_up_now(const asio::any_io_executor& executor,
                                                          const std::string& host) {
  std::error_code none_found;
  return numeric_hosts(asio::ip::tcp::resolver{executor}.resolve(host, "", none_found));
}

/// Calls `found` with the same, and an error if there was no memory for them.
template <class Found>
void async_look_up(const asio::any_io_executor& executor, const std::string& host, Found found) {
  const auto resolver = std::make_shared<asio::ip::tcp::resolver>(executor);
  resolver->async_resolve(
      host, "",
      [resolver, found = std::move(found)](std::error_code /*none_found*/, const auto& all) {
        std::vector<std::string> hosts;
        const std::error_code error = memory::attempt([&] { hosts = numeric_hosts(all); });
        found(std::move(hosts), error);
      });
}

}  // namespace weft::detail
