#pragma once

#include <weft/detail/operation.hpp>
#include <weft/memory/registry.hpp>
#include <weft/options.hpp>
#include <weft/transport/environment.hpp>
#include <weft/transport/wakeup.hpp>

#include "outcomes.hpp"

namespace weft::detail {

/// What every part of an engine may use: its options, time, log and memory, and the queues of what
/// is to run. It runs nothing itself, so a test of one part needs no more than this.
struct runtime : context {
  runtime(options chosen, transport::random_source random);

  [[nodiscard]] transport::instant now() const noexcept { return env.timers.now(); }

  /// Takes an operation out of whatever it waits in, and has its handler run soon.
  void complete(operation& ended, std::error_code error) noexcept {
    if (error) ended.error = error;
    complete(ended);
  }
  void complete(operation& ended) noexcept {
    ended.done = true;
    ended.deadline.cancel();
    memory::unlink<void>(ended);
    memory::unlink<unfinished>(ended);
    ready.push_back(ended);
    if (ended.pins != nullptr) unpin(ended);
  }

  /// If `bytes` lie in a region, keeps that until the operation ends. Throws `std::bad_alloc`.
  void pin(operation& pending, std::span<const std::byte> bytes);

  const options settings;
  transport::environment env;
  memory::intrusive_list<operation> ready;
  transport::wakeup::queue due;  ///< The connections that have something to do.
  bool traffic = false;    ///< Messages have moved or handlers have run. Heartbeats do not count.
  bool abandoned = false;  ///< The `engine` is gone: nothing new starts, and the peers close.

 private:
  void unpin(operation& ended) noexcept;
};

}  // namespace weft::detail
