// The ways to send and to receive, each as a step that reports to the ledger.
#pragma once

#include <cstddef>
#include <cstdint>

#include "scene.hpp"

namespace weft::sweep {

step& send_plain(scene& at, lane by, std::uint64_t tag, std::size_t size, step_rules rules = {});
void send_in_parts(scene& at, lane by, std::uint64_t tag, std::size_t size);
void send_typed(scene& at, lane by);
/// With `try_send`, and if that declines, as `send_plain`.
void send_at_once(scene& at, lane by, std::uint64_t tag, std::size_t size);
void flush_lane(scene& at, lane by);

step& receive_plain(scene& at, lane by, match wanted, std::size_t size, step_rules rules = {});
void receive_in_parts(scene& at, lane by, std::uint64_t tag, std::size_t size);
void receive_owned(scene& at, lane by, match wanted);
void receive_typed(scene& at, lane by);
void receive_on_strand(scene& at, lane by, std::uint64_t tag);
void receive_in_vain(scene& at, lane by);
/// On the server. The first such message tells which of its peers is this client.
void receive_from_any(scene& at, lane by, std::uint64_t tag);
/// With `try_receive`. False if that gave nothing.
bool receive_at_once(scene& at, lane by, match wanted, std::span<std::byte> space);

enum class probe_use : std::uint8_t { read, drop, discard };
void probe_for(scene& at, lane by, std::uint64_t tag, probe_use use);

/// One coroutine sends a few messages, and another receives them.
void converse(scene& at, lane by, std::uint64_t tag);

}  // namespace weft::sweep
