// Each kind of receive, awaited, in a ping-pong and in a stream.
#include <array>
#include <tuple>
#include <type_traits>
#include <vector>

#include <asio/use_awaitable.hpp>

#include "cases.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

enum class receive_kind : std::uint8_t { plain, owning, probed, any_peer, typed, parts };

constexpr std::size_t part_count = 16;

template <receive_kind Kind, std::size_t Size>
asio::awaitable<void> exchange(const side& here, std::uint64_t steps, unsigned sends_at,
                               unsigned period) {
  using words = std::array<std::uint64_t, Size / sizeof(std::uint64_t)>;
  using body = std::conditional_t<(Size < 1024), words, std::vector<std::uint64_t>>;
  words bytes{};
  pack_buffer packed;
  if constexpr (Size < 1024) {
    packed.pack(bytes);
  } else {
    packed.pack(body(bytes.size()));
  }
  std::array<asio::mutable_buffer, part_count> parts;
  for (std::size_t index = 0; index < part_count; ++index) {
    parts.at(index) =
        asio::buffer(asio::buffer(bytes) + (index * Size / part_count), Size / part_count);
  }
  const peer& other = here.other;

  for (std::uint64_t step = 0; step < steps; ++step) {
    if ((step & (period - 1)) == sends_at) {
      if constexpr (Kind == receive_kind::typed) {
        co_await other.async_send(1, asio::buffer(packed.bytes().data(), packed.bytes().size()),
                                  use_awaitable);
      } else if constexpr (Kind == receive_kind::parts) {
        co_await other.async_send(1, parts, use_awaitable);
      } else {
        co_await other.async_send(1, asio::buffer(bytes), use_awaitable);
      }
    } else if constexpr (Kind == receive_kind::plain) {
      co_await other.async_receive(1, asio::buffer(bytes), use_awaitable);
    } else if constexpr (Kind == receive_kind::owning) {
      co_await other.async_receive(1, use_awaitable);
    } else if constexpr (Kind == receive_kind::probed) {
      arrival claimed = co_await other.async_probe(1, use_awaitable);
      co_await claimed.async_read(asio::buffer(bytes), use_awaitable);
    } else if constexpr (Kind == receive_kind::any_peer) {
      co_await here.engine.async_receive(1, asio::buffer(bytes), use_awaitable);
    } else if constexpr (Kind == receive_kind::typed) {
      co_await other.async_receive_value<body>(1, use_awaitable);
    } else {
      co_await other.async_receive(1, parts, use_awaitable);
    }
  }
}

// With a period of 2 the sides take turns. With 1, the leader always sends and the follower never.
template <receive_kind Kind, std::size_t Size>
trial exchanging(unsigned period) {
  const auto as = [period](unsigned sends_at) {
    return [=](const side& here, std::uint64_t rounds) {
      return exchange<Kind, Size>(here, rounds * period, sends_at, period);
    };
  };
  return {as(0), as(1), static_cast<double>(period)};
}

template <std::size_t Size>
void time_receives_of(const std::string& transport, std::string_view work, unsigned period) {
  using enum receive_kind;
  constexpr std::array names{"owning", "probed", "any peer", "typed", "16 parts"};
  const auto seconds =
      race(transport, {exchanging<plain, Size>(period), exchanging<owning, Size>(period),
                       exchanging<probed, Size>(period), exchanging<any_peer, Size>(period),
                       exchanging<typed, Size>(period), exchanging<parts, Size>(period)});
  for (std::size_t index = 0; index < names.size(); ++index) {
    report_beside(fmt::format("{} B {}, {}", Size, work, names.at(index)), seconds[index + 1],
                  seconds[0], 1.5);
  }
}

}  // namespace

void time_receives(const std::string& transport) {
  for (const auto& [work, period] : {std::tuple{"ping-pong", 2U}, std::tuple{"stream", 1U}}) {
    time_receives_of<128>(transport, work, period);
    time_receives_of<8192>(transport, work, period);
  }
}

}  // namespace weft::tool
