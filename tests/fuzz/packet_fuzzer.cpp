// Feeds an engine packets from a peer that has been admitted and then says anything.
//
// The input's first byte picks the kind of link. The rest is a series of steps, each a byte for the
// peer's move, a byte for the application's, a 16-bit length and that many bytes. A move says how
// much that is valid to build around them, so that the fuzzer reaches a call's handler as easily as
// a packet's header.
#include <cstdint>
#include <deque>
#include <span>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/use_awaitable.hpp>

#include "links/packet.hpp"
#include "support/loop.hpp"
#include "support/rogue.hpp"
#include "world.hpp"

namespace weft::test {
namespace {

using byte_span = std::span<const std::byte>;
using serial::take;

enum class move : std::uint8_t {
  raw,
  sealed,
  frames,
  offer,
  accept,
  direct_write,
  access,
  call,
  count
};

constexpr std::size_t large_size = 40 * kib;
constexpr method<std::vector<std::string>, std::string> fuzzed_method{1, pack_mode::compact};

asio::awaitable<std::string> answer(std::vector<std::string> request, call_context& call) {
  if (call.body) co_await call.body->async_read(asio::use_awaitable);
  if (request.size() == 1) co_await call.source.channel(0).async_probe(7, asio::use_awaitable);
  co_return std::string(request.size() == 2 ? large_size : 1, 'r');
}

template <class Number>
Number take_number(byte_span& input) {
  return take<Number>(input).value_or(0);
}

void append(bytes& to, byte_span more) { to.insert(to.end(), more.begin(), more.end()); }

class victim {
 public:
  explicit victim(medium::flavour kind) : sim_{kind} {
    sim_.air.has_rogues = true;
    home_.core().executor = io_.get_executor();
    const auto [dialled, accepted] = sim_.join(attacker_, home_);
    mine_ = accepted;
    sim_.finish(send(dialled.channel(default_call_channel), 0, "opens the channel"));
    sim_.finish(flush(dialled));
    attacker_.frozen = true;
    other_.emplace(dialled);

    server_.handle(fuzzed_method, answer);
    server_.async_serve(mine_, serving_.completion());
    lend();
  }
  victim(const victim&) = delete;
  victim& operator=(const victim&) = delete;

  ~victim() {
    serving_.cancel();
    home_.core().abandon();
    while (!serving_.done()) run_for(10s);
  }

  void step(std::uint8_t of_peer, std::uint8_t of_application, byte_span input) {
    make_move(static_cast<move>(of_peer % static_cast<unsigned>(move::count)), input);
    act(of_application % 14U);
    run_for(of_application > 250 ? 5s : 12us);
    run_for(12us);
  }

 private:
  void run_for(transport::duration time) {
    sim_.run_for(time);
    io_.restart();
    io_.poll();
    attacker_.core().env.timers.set_now(sim_.air.now);
    attacker_.core().env.timers.run_expired();
    other_->poll();
  }

  void make_move(move chosen, byte_span input) {
    if (chosen == move::raw || chosen == move::sealed)
      replace_packet(input, chosen == move::sealed);
    if (chosen == move::frames) other_->say(input);
    if (chosen == move::offer) offer(input);
    if (chosen == move::accept) accept(input);
    if (chosen == move::direct_write) write_directly(input);
    if (chosen == move::access) request_access(input);
    if (chosen == move::call) send_call(input);
  }

  void replace_packet(byte_span input, bool sealed) {
    sim_.air.filter = [&](std::uint16_t /*port*/, bytes& packet) {
      const bytes real = std::exchange(packet, {input.begin(), input.end()});
      const std::size_t least = transport::header_bytes + end_mark_bytes(sim_.air.traits());
      if (!sealed || packet.size() < least) return true;
      std::copy_n(&real[8], sizeof(transport::path_token), &packet[8]);
      transport::seal_packet(packet, sim_.air.traits());
      return true;
    };
    other_->say_frame(detail::spare_frame{});
    sim_.air.filter = nullptr;
  }

  void offer(byte_span input) {
    const std::uint16_t channel = take_number<std::uint8_t>(input) % 2 == 0 ? 0 : UINT16_MAX;
    const std::uint64_t id = take_number<std::uint8_t>(input);
    const std::size_t less = take_number<std::uint16_t>(input) % large_size;
    const detail::offer_frame frame{channel, large_size - less, take_tag(input), id};
    id % 2 == 0 ? other_->say_frame(frame)
                : other_->say_frame(detail::copy_frame{channel, frame.size, frame.tag, id});
  }

  void accept(byte_span input) {
    const std::uint64_t id = 1 + (take_number<std::uint8_t>(input) % 4U);
    const std::uint64_t offset = take_number<std::uint16_t>(input);
    const std::uint64_t size = large_size - offset - take_number<std::uint16_t>(input);
    other_->say_frame(detail::target_frame{id, offset, size, take_number<std::uint8_t>(input), 0});
    other_->say_frame(detail::accept_frame{id});
  }

  // With no input, it is just what the last target asks for.
  void write_directly(byte_span input) {
    static const bytes source(2 * large_size, std::byte{1});
    detail::target_frame to = other_->target;
    const std::size_t size = (to.size ^ take_number<std::uint16_t>(input)) % source.size();
    to.size ^= take_number<std::uint16_t>(input);
    for (std::uint64_t* field : {&to.id, &to.key, &to.address}) {
      *field ^= take_number<std::uint8_t>(input);
    }
    if (size > 0) other_->write(std::span{source}.first(size), to);
  }

  void request_access(byte_span input) {
    const std::uint64_t id = take_number<std::uint8_t>(input);
    const auto direction = take_number<std::uint8_t>(input) % 2 == 0 ? access::write : access::read;
    bytes frames;
    while (!input.empty() && frames.size() < kib) {
      const std::uint64_t offset = take_number<std::uint16_t>(input);
      append(frames, rogue::encoded(detail::extents_frame{1}));
      append(frames,
             serial::encoded(detail::wire_extent{offset, take_number<std::uint16_t>(input)}));
    }
    append(frames, rogue::encoded(detail::request_frame{id, direction, handle_.engine_life(),
                                                        handle_.grant_id()}));
    if (direction == access::read) append(frames, rogue::encoded(detail::accept_frame{id}));
    other_->say(frames);
  }

  void send_call(byte_span input) {
    const std::uint64_t tag = take_tag(input);
    pack_buffer start{fuzzed_method.mode};
    start.pack(fuzzed_method.id);
    const auto size = static_cast<std::uint32_t>(start.bytes().size() + input.size());
    bytes frames;
    append(frames, rogue::encoded(detail::message_frame{UINT16_MAX, size, tag}));
    append(frames, start.bytes());
    append(frames, input);
    other_->say(frames);
  }

  // As calls lay it out: a kind in the top byte, and a number.
  static std::uint64_t take_tag(byte_span& input) {
    const std::uint64_t kind = take_number<std::uint8_t>(input) % 5U;
    return kind << 56U | take_number<std::uint8_t>(input);
  }

  // The application meanwhile.
  void act(unsigned choice) {
    if (choice == 1) started_.push_back(receive(home_.any_peer(), 0));
    if (choice == 2) started_.push_back(probe(mine_, any_tag));
    if (choice == 3) started_.push_back(send(mine_.channel(1), 0, "small"));
    if (choice == 4) started_.push_back(close(mine_));
    if (choice == 5 && !started_.empty()) started_.back().cancel();
    if (choice == 6 && !started_.empty()) started_.pop_front();
    if (choice == 7) lend();
    if (choice == 8) started_.push_back(revoke(lent_));
    if (choice > 8) act_with_buffer(choice);
  }

  // It is freed with the handler, so that a sanitizer sees any later use.
  void act_with_buffer(unsigned choice) {
    const auto memory = std::make_shared<bytes>(large_size);
    const auto buffer = asio::buffer(*memory);
    const pending started = started_.emplace_back();
    auto done = asio::bind_cancellation_slot(started->signal.slot(),
                                             [memory, started](std::error_code, auto&&...) {});
    if (choice == 9) mine_.async_receive(any_tag, buffer, done);
    if (choice == 10) mine_.async_send(0, buffer, done);
    if (choice == 11) mine_.async_read(handle_, handle_.whole(), buffer, done);
    if (choice == 12) mine_.async_write(handle_, handle_.whole(), buffer, done);
    if (std::error_code error; choice == 13) mine_.try_send(0, buffer, error);
  }

  void lend() {
    memory_ = home_.allocate(large_size);
    lent_ = memory_.grant(mine_, access::read_write);
    handle_ = lent_.handle();
  }

  asio::io_context io_{1};
  world sim_;
  node& attacker_ = sim_.add();
  node& home_ = sim_.add({.owned_message_limit_bytes = mib, .idle_regions = 0});
  std::optional<rogue> other_;
  peer mine_;
  call_server server_{{.running_limit = 2, .unpacked_limit_bytes = 4 * kib}};
  pending serving_;
  region memory_;
  grant lent_;
  remote_handle handle_;
  std::deque<pending> started_;
};

}  // namespace
}  // namespace weft::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weft::test;
  auto input = std::as_bytes(std::span{data, size});
  victim engine{static_cast<medium::flavour>(take_number<std::uint8_t>(input) % 3U)};
  while (const auto of_peer = take<std::uint8_t>(input)) {
    const auto of_application = take_number<std::uint8_t>(input);
    const std::size_t length = take_number<std::uint16_t>(input) % 1600U;
    const auto step = input.first(std::min(length, input.size()));
    input = input.subspan(step.size());
    engine.step(*of_peer, of_application, step);
  }
  return 0;
}
