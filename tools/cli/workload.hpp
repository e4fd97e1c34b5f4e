// The work that a client and a server do together. Every message carries a serial number in each
// of its cache lines, which the receiver checks, so its bytes really cross between the cores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <asio/awaitable.hpp>

#include <weft/weft.hpp>

#include "common/pages.hpp"
#include "histogram.hpp"

namespace weft::tool {

enum class workload : std::uint8_t {
  pingpong,
  stream,
  awaited_stream,
  call,
  read,
  write,
  alltoall
};

/// Nothing unless the workload is one-sided.
[[nodiscard]] inline std::optional<access> access_of(workload kind) noexcept {
  if (kind != workload::read && kind != workload::write) return std::nullopt;
  return kind == workload::read ? access::read : access::write;
}

[[nodiscard]] std::string_view name_of(workload kind) noexcept;

inline constexpr std::size_t largest_message_bytes = std::size_t{8} << 30;

/// Adds the method that the `call` workload calls.
void handle_echo(call_server& server);

/// One side's part in one workload at one size, with its buffers.
class worker {
 public:
  /// Throws `std::runtime_error` if there is no memory.
  worker(peer other, workload kind, std::size_t size, std::uint64_t in_flight = 1);

  [[nodiscard]] bool does(workload kind, std::size_t size) const noexcept {
    return kind == kind_ && size == size_;
  }
  [[nodiscard]] std::uint64_t messages_per_round() const noexcept {
    if (kind_ == workload::call) return 2 * in_flight_;
    return kind_ == workload::pingpong ? 2 : slots_;
  }

  /// A ping-pong adds each one-way time to `latencies`, and a call its whole time. Both throw if a
  /// message is wrong.
  asio::awaitable<void> lead(std::uint64_t rounds, histogram& latencies);
  asio::awaitable<void> follow(std::uint64_t rounds);

 private:
  struct window {
    asio::mutable_buffer operator[](std::size_t index) const noexcept {
      return {first + (index * size), size};
    }

    std::byte* first;
    std::size_t size;
    std::size_t slots;
  };

  [[nodiscard]] window window_of(const pages& memory) const noexcept {
    return {memory.get(), size_, slots_};
  }
  [[nodiscard]] asio::mutable_buffer slot(const pages& memory, std::size_t index) const noexcept {
    return window_of(memory)[index];
  }

  void stamp_window();
  void check_window();

  asio::awaitable<void> ping(std::uint64_t rounds, histogram& latencies);
  asio::awaitable<void> pong(std::uint64_t rounds);
  asio::awaitable<void> send_stream(std::uint64_t rounds);
  asio::awaitable<void> receive_stream(std::uint64_t rounds);
  asio::awaitable<void> make_calls(std::uint64_t rounds, histogram& latencies);
  asio::awaitable<void> call_in_turn(std::uint64_t rounds, histogram& latencies);
  asio::awaitable<void> await_last_call();
  void check_size(std::size_t received) const;

  peer other_;
  workload kind_;
  std::size_t size_;
  std::size_t slots_;
  std::uint64_t in_flight_;
  pages out_;
  pages in_;
  std::uint64_t serial_ = 0;  // Batches differ in length, so none starts where the last one did.
};

}  // namespace weft::tool
