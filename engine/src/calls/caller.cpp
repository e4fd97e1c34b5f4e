#include <map>
#include <mutex>
#include <string_view>

#include <fmt/format.h>

#include <weft/caller.hpp>
#include <weft/transport/attempt.hpp>

#include "call_line.hpp"

namespace weft {
namespace detail {
namespace {

/// The lines that exist. Two on one channel of a peer would throw away each other's answers.
class line_directory {
 public:
  // Never destroyed, since a static caller may outlive it.
  static line_directory& of_process() {
    static auto* const only = new line_directory;
    return *only;
  }

  std::shared_ptr<call_line> line_for(const handle& server) {
    const key place{server.held.get(), server.channel};
    const std::scoped_lock lock{mutex_};
    std::weak_ptr<call_line>& known = lines_[place];
    std::shared_ptr<call_line> line = known.lock();
    if (line) return line;
    line = {new call_line{peer{server}}, [this, place](call_line* unused) {
              forget(place);
              delete unused;
            }};
    known = line;
    return line;
  }

 private:
  using key = std::pair<const lease*, std::uint16_t>;

  void forget(key place) {
    const std::scoped_lock lock{mutex_};
    const auto found = lines_.find(place);
    if (found != lines_.end() && found->second.expired()) lines_.erase(found);
  }

  std::recursive_mutex mutex_;  // A `shared_ptr` that cannot allocate calls its deleter.
  std::map<key, std::weak_ptr<call_line>> lines_;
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

void call_operation::begin() { line->submit(*this); }

bool call_operation::withdraw() {
  line->cancel(*this);
  return false;  // The line completes it, with an error that says how far it got.
}

void call_operation::conclude(std::error_code unpacking) noexcept {
  if (extras.failure_text != nullptr) {
    extras.failure_text->clear();  // And so it stays, if there is no memory for the text.
    static_cast<void>(transport::attempt([&] {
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
      line_{detail::line_directory::of_process().line_for(server_.handle())} {}

}  // namespace weft
