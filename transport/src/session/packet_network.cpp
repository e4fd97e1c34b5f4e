#include "packet_network.hpp"

#include <algorithm>

#include "dialled_session.hpp"

namespace weft::transport {
namespace {

// Long enough that faulting the pages in again costs a burst of traffic next to nothing.
constexpr duration trim_interval = std::chrono::seconds{1};

}  // namespace

class packet_network::open_port final : public listening {
 public:
  open_port(packet_network& parent, std::shared_ptr<port> opened, session_acceptor& acceptor)
      : parent_{parent}, port_{std::move(opened)} {
    parent_.acceptors_.emplace(port_.get(), &acceptor);
  }
  open_port(const open_port&) = delete;
  open_port& operator=(const open_port&) = delete;
  ~open_port() override { parent_.acceptors_.erase(port_.get()); }

  [[nodiscard]] address bound() const override { return port_->bound(); }

 private:
  packet_network& parent_;
  std::shared_ptr<port> port_;
};

std::unique_ptr<listening> packet_network::listen(const address& local,
                                                  session_acceptor& acceptor) {
  std::shared_ptr<port> opened = paths_.carrier->listen(local);
  opened->secret = local.secret;
  return std::make_unique<open_port>(*this, std::move(opened), acceptor);
}

std::unique_ptr<session> packet_network::dial(const address& remote) {
  return std::make_unique<dialled_session>(paths_, remote);
}

// An engine with no peer runs no timers.
bool packet_network::prepare_to_sleep() {
  while (paths_.empty() && !paths_.carrier->pools().trim_if_idle()) {
  }
  return paths_.carrier->prepare_to_sleep();
}

pool_usage packet_network::pools() const noexcept {
  const memory::fragment_pools& all = paths_.carrier->pools();
  return {all.fragments_in_use(), all.allocated_bytes()};
}

bool packet_network::wants_path(path_token token) noexcept { return paths_.find(token) == nullptr; }

void packet_network::on_accepted(port& at, path_token token,
                                 std::unique_ptr<path> accepted) noexcept {
  note_failure(memory::attempt([&] {
    handshakes_.emplace_back(paths_, at.shared_from_this(), token, std::move(accepted),
                             static_cast<answerer::owner&>(*this));
  }));
  if (handshakes_.size() > most_handshakes) handshakes_.pop_front();
}

void packet_network::note_failure(std::error_code why) const noexcept {
  if (why) paths_.env.log([why] { return "cannot take a peer: " + why.message(); });
}

void packet_network::on_connected(path_token token) noexcept {
  if (route* listener = paths_.find(token)) listener->on_connected();
}

void packet_network::on_broken(path_token token, std::error_code why) noexcept {
  if (route* listener = paths_.find(token)) listener->on_broken(why);
}

void packet_network::on_packet(memory::fragment& arrived, port* at) noexcept {
  if (!trimmer_.armed()) paths_.env.timers.expire_within(trimmer_, trim_interval);
  const auto parsed = parse_packet(arrived.bytes(), paths_.traits);
  route* listener = parsed ? paths_.find(parsed->header.token) : nullptr;
  if (listener == nullptr && parsed && at != nullptr) listener = answer_hello(*parsed, *at);
  if (listener == nullptr) ++paths_.env.packets_dropped;
  if (listener == nullptr || !listener->on_packet(arrived, *parsed)) arrived.release();
}

void packet_network::on_body(path_token token) noexcept {
  if (route* listener = paths_.find(token)) listener->on_body();
}

void packet_network::trim_pools() {
  if (!paths_.carrier->pools().trim_if_idle())
    paths_.env.timers.expire_within(trimmer_, trim_interval);
}

// On a link with no connections, a path begins with its hello.
route* packet_network::answer_hello(const packet& parsed, port& at) noexcept {
  auto body = parsed.body;
  const auto prefix = serial::take<greeting_prefix>(body);
  const bool hello = parsed.header.kind == packet_kind::hello && prefix &&
                     prefix->magic == greeting_prefix::weft_magic;
  std::unique_ptr<path> way;
  if (hello) note_failure(memory::attempt([&] { way = at.path_to(prefix->reply_to); }));
  if (!way) return nullptr;
  on_accepted(at, parsed.header.token, std::move(way));
  return paths_.find(parsed.header.token);
}

void packet_network::on_proven(answerer& done, const agreement& terms) {
  const introduction& hello = done.said().hello;
  const auto known = resumable_.find(hello.session);
  if (hello.attempt > 0 || known != resumable_.end()) {
    if (known == resumable_.end() || !known->second->resumed_by(done)) {
      return done.refuse(refusal_reason::unknown_session);
    }
    known->second->welcome(done, terms);
  } else {
    const auto acceptor = acceptors_.find(done.arrived_at().get());
    if (acceptor == acceptors_.end()) return done.refuse(refusal_reason::not_listening);
    if (!acceptor->second->has_room()) return done.refuse(refusal_reason::no_room);
    accepted_session* fresh = nullptr;
    const std::error_code error = memory::attempt([&] {
      auto made = std::make_unique<accepted_session>(paths_, resumable_, hello);
      fresh = made.get();
      acceptor->second->accept(std::move(made));
    });
    if (error) return done.refuse(refusal_reason::no_memory);
    fresh->welcome(done, terms);
  }
  on_abandoned(done);
}

void packet_network::on_abandoned(answerer& done) {
  handshakes_.erase(
      std::ranges::find_if(handshakes_, [&](const answerer& each) { return &each == &done; }));
}

}  // namespace weft::transport
