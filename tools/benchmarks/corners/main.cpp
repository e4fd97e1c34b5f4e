// usage: corners-benchmark [CASE or TRANSPORT]...
#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <weft/info.hpp>

#include "cases.hpp"

namespace {

using namespace weft::tool;

struct corner {
  std::string_view name;
  void (*time)(const std::string& transport);
};

constexpr std::array corners{
    corner{"sizes", time_sizes},         corner{"tokens", time_tokens},
    corner{"both-ways", time_both_ways}, corner{"await-each", time_await_each},
    corner{"receives", time_receives},   corner{"adaptive", time_adaptive_waiting},
    corner{"tags", time_many_tags},      corner{"bulk", time_beside_bulk},
    corner{"crowd", time_crowd},         corner{"fan-in", time_fan_in},
};
constexpr std::array<std::string_view, 3> transports{"shm", "tcp", "udp"};

// Those that the words name, or all if they name none. It takes those words out.
template <class Item, class Name>
std::vector<Item> chosen(std::span<const Item> all, Name name,
                         std::vector<std::string_view>& words) {
  std::vector<Item> named;
  for (const Item& each : all) {
    if (std::erase(words, std::invoke(name, each)) > 0) named.push_back(each);
  }
  return named.empty() ? std::vector(all.begin(), all.end()) : named;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string_view> words(argv + 1, argv + argc);
  const auto cases = chosen<corner>(corners, &corner::name, words);
  const auto schemes = chosen<std::string_view>(transports, std::identity{}, words);
  if (!words.empty()) {
    fmt::print(stderr, "{} is neither a case nor a transport\n", words.front());
    return 2;
  }

  static_cast<void>(weft::info());  // So that libfabric is loaded once, and not in every child.
  for (const corner& each : cases) {
    for (const std::string_view transport : schemes) {
      fmt::print("{} on {}\n", each.name, transport);
      each.time(std::string{transport});
    }
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
