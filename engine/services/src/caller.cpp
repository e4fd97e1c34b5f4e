#include <mutex>
#include <string_view>
#include <unordered_map>

#include <fmt/format.h>

#include <weft/caller.hpp>
#include <weft/memory/attempt.hpp>

#include "call_channel.hpp"

namespace weft {
namespace detail {
namespace {

/// The call channels that exist. Two on one channel of a peer would throw away each other's
/// answers.
class channel_directory {
 public:
  // Never destroyed, since a static caller may outlive it.
  static channel_directory& of_process() {
    static auto* const only = new channel_directory;
    return *only;
  }

  std::shared_ptr<call_channel> channel_for(const peer& server, std::size_t number) {
    const key place{server, number};
    const std::scoped_lock lock{mutex_};
    if (const auto known = channels_.find(place); known != channels_.end()) {
      if (auto alive = known->second.lock()) return alive;
    }
    std::shared_ptr<call_channel> made{new call_channel{server},
                                       [this, place](call_channel* unused) {
                                         forget(place);
                                         delete unused;
                                       }};
    channels_[place] = made;
    return made;
  }

 private:
  using key = std::pair<peer, std::size_t>;
  struct hash {
    std::size_t operator()(const key& place) const noexcept {
      return std::hash<peer>{}(place.first) + place.second;
    }
  };

  void forget(const key& place) {
    const std::scoped_lock lock{mutex_};
    const auto found = channels_.find(place);
    if (found != channels_.end() && found->second.expired()) channels_.erase(found);
  }

  std::recursive_mutex mutex_;  // A `shared_ptr` that cannot allocate calls its deleter.
  std::unordered_map<key, std::weak_ptr<call_channel>, hash> channels_;
};

// A peer's text may end up on a terminal or in a log.
std::string printable_text(std::string_view untrusted) {
  std::string text;
  for (const char each : untrusted) {
    if (each >= ' ' && each <= '~') {
      text += each;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(each));
    }
  }
  return text;
}

}  // namespace

void call_operation::begin() { channel->submit(*this); }

bool call_operation::withdraw() {
  channel->cancel(*this);
  return false;  // The channel completes it, with an error that says how far it got.
}

void call_operation::conclude(std::error_code unpacking) noexcept {
  if (extras.failure_text != nullptr) {
    extras.failure_text->clear();  // And so it stays, if there is no memory for the text.
    static_cast<void>(memory::attempt([&] {
      if (error || unpacking) {
        *extras.failure_text =
            error ? printable_text(answer.text()) : printable_text(unpacking.message());
      }
    }));
  }
  if (error || !unpacking) return;
  error = unpacking == pack_errc::over_budget ? call_errc::reply_too_large : call_errc::bad_reply;
}

std::tuple<> typed_call<void>::take_results() {
  const pack_reader reply{answer.bytes()};
  conclude(reply.bytes_left() > 0 ? make_error_code(pack_errc::trailing_bytes) : reply.error());
  return {};
}

}  // namespace detail

caller::caller(const peer& server, std::size_t channel)
    : server_{server.channel(channel)},
      channel_{detail::channel_directory::of_process().channel_for(server_, channel)} {}

}  // namespace weft
