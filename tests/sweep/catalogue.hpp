// Every fault that the sweep can inject.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::sweep {

enum class fault_kind : std::uint8_t { cpp_heap, c_heap, system_call, short_send };
inline constexpr std::array<std::string_view, 4> kind_names{"new", "malloc", "system-call",
                                                            "short-send"};

/// What a call is made on, as bits. `local` is the ring's kind of socket.
enum subject : std::uint8_t { on_tcp = 1, on_udp = 2, on_local = 4, on_other = 8 };
inline constexpr unsigned on_connections = on_tcp | on_local;
inline constexpr unsigned on_sockets = on_connections | on_udp;
inline constexpr unsigned on_anything = on_sockets | on_other;

enum class manner : std::uint8_t {
  once,
  spell,     ///< The allocations that follow fail too, for a while.
  severing,  ///< The error says that the connection is gone, so it is really ended.
};

/// How much of a short send leaves.
enum class cut : std::uint8_t { none, start, half, most };

/// One way for one call to fail. The sweep tries it at the first such call, the second, and so on.
struct fault {
  std::string name;
  fault_kind kind;
  std::string_view call;
  unsigned subjects = on_anything;
  int error = 0;
  manner how = manner::once;
  cut sent = cut::none;
};

inline constexpr std::size_t most_faults = 160;

[[nodiscard]] const std::vector<fault>& catalogue();

}  // namespace weft::sweep
