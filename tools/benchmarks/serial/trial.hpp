// One library on one workload. Every library runs in this same loop.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "messages.hpp"

namespace weft::benchmark {

struct trial {
  std::string library;
  std::size_t packed_bytes = 0;
  /// Each makes that many round trips. The packed bytes always reuse their storage.
  std::function<void(std::size_t)> into_reused_object;
  std::function<void(std::size_t)> into_new_object;
};

/// Makes the compiler assume that anything may have read and changed `object`.
inline void escape(const auto& object) { asm volatile("" : : "r"(&object) : "memory"); }

/// A `Library` has `pack(message)`, which gives the size, and `unpack(message)` and `unpack_new()`,
/// which read what it last packed. Throws unless every message survives both round trips.
template <class Library, class Message, class Equal = std::equal_to<>>
trial make_trial(std::string name, const std::vector<Message>& messages, Equal equal = {}) {
  struct state {
    Library library;
    std::vector<Message> messages;
    Message reused;
  };
  const auto shared = std::make_shared<state>();
  shared->messages = messages;

  std::size_t bytes = 0;
  for (const Message& message : messages) {
    bytes += shared->library.pack(message);
    shared->library.unpack(shared->reused);
    shared->library.pack(message);
    if (!equal(shared->reused, message) || !equal(shared->library.unpack_new(), message)) {
      throw std::runtime_error{name + " changed a message"};
    }
  }

  const auto loop = [&](auto unpack) {
    return [shared, unpack](std::size_t trips) {
      state& mine = *shared;
      for (std::size_t next = 0; trips > 0; --trips) {
        mine.library.pack(mine.messages[next]);
        escape(mine.library);
        unpack(mine);
        if (++next == mine.messages.size()) next = 0;
      }
    };
  };
  const auto into_reused = [](state& mine) {
    mine.library.unpack(mine.reused);
    escape(mine.reused);
  };
  const auto into_new = [](state& mine) { escape(mine.library.unpack_new()); };
  return {std::move(name), bytes / messages.size(), loop(into_reused), loop(into_new)};
}

// Each library has a file of its own, which defines these for the three kinds of message.
template <class Message>
trial weft_trial(const std::vector<Message>& messages, bool compact);
template <class Message>
trial cereal_trial(const std::vector<Message>& messages);
template <class Message>
trial msgpack_trial(const std::vector<Message>& messages);
template <class Message>
trial protobuf_trial(const std::vector<Message>& messages);

}  // namespace weft::benchmark
