#include "exchange.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "accessing.hpp"
#include "calling.hpp"
#include "messaging.hpp"

namespace weft::sweep {
namespace {

constexpr std::chrono::milliseconds sweep_peer_timeout{300};
constexpr std::size_t large_size = 640 * kib;

void enter_stage(std::string_view name) {
  auto& stage = current_record().stage;
  stage = {};
  name.copy(stage.data(), stage.size() - 1);
}

// Both clients go through a stage together, but for one whose connection has ended.
void play_stage(scene& at, std::string_view name, void (*script)(scene&, client&)) {
  enter_stage(name);
  for (client& each : std::span{at.clients}.first(2)) {
    if (each.harm.empty()) script(at, each);
  }
  at.run.settle();
}

void make_engine(scene& at, std::optional<engine>& place) {
  const options chosen{.peer_timeout = sweep_peer_timeout, .log = [](std::string_view line) {
                         if (line.empty()) breach(ending::wrong_result, "an empty line in the log");
                       }};
  at.run.insist("engine", [&] { place.emplace(at.run.io().get_executor(), chosen); });
}

void accept_next(scene& at) {
  at.run.begin("accept", nullptr, {.background = true}, [&at](attempt& accept) {
    const auto then = [&at](std::error_code error, peer& got) {
      if (error) return;
      at.unclaimed.push_back(std::move(got));
      accept_next(at);
    };
    const exposed call;
    at.port.async_accept(accept.handler(then));
  });
}

step& watch_end(scene& at, client& of, const peer& end) {
  const step_rules rules{.background = true, .cancellable = true, .lasting = true};
  return at.run.begin("wait for the end", &of, rules, [&of, &end](attempt& watch) {
    const auto then = [&of](std::error_code error) {
      if (error || of.parting) return;
      breach(ending::wrong_result, "a connection that nobody closed ended with success");
    };
    const exposed call;
    end.async_wait_closed(watch.handler(then));
  });
}

// A connect that failed may have left a peer on the server, so a message tells which is this one.
void join_server(scene& at, client& joining) {
  make_engine(at, joining.own);
  at.run.begin("connect", nullptr, {.stubborn = true}, [&at, &joining](attempt& connect) {
    const exposed call;
    joining.own->async_connect(at.port.address(),
                               connect.handler([&at, &joining](std::error_code error, peer& got) {
                                 if (error) return;
                                 joining.dialled = std::move(got);
                                 joining.dialled_watch = &watch_end(at, joining, joining.dialled);
                                 send_plain(at, {&joining, true}, 100 + joining.number, 8);
                                 receive_from_any(at, {&joining, true}, 100 + joining.number);
                               }));
  });
}

void admit_client(scene& at, client& joined) {
  if (!joined.accepted) return;
  watch_end(at, joined, joined.accepted);
  at.run.until("the listener to give the peer", [&] {
    return std::erase(at.unclaimed, joined.accepted) > 0 || !joined.harm.empty();
  });
  if (joined.harm.empty()) serve_client(at, joined);
}

void receives_first(scene& at, client& each) {
  const lane up{&each, true};
  const lane down{&each, false, second_channel};
  // The clients share the bulk between them, to keep the run short.
  const lane bulk = each.number == 0 ? up : down;
  for (const std::size_t size : {std::size_t{64}, 40 * kib, std::size_t{900}}) {
    receive_plain(at, up, 1, 40 * kib);
    send_plain(at, up, 1, size);
  }
  receive_plain(at, bulk, 2, large_size);
  send_plain(at, bulk, 2, large_size);
  receive_in_parts(at, down, 3, 40 * kib);
  send_in_parts(at, down, 3, 40 * kib);
  receive_on_strand(at, down, 4);
  send_plain(at, down, 4, 500);
  receive_typed(at, up);
  send_typed(at, up);
  for (const std::size_t size : {std::size_t{32}, 100 * kib}) {
    receive_owned(at, {&each, false}, any_tag);
    send_at_once(at, {&each, false}, 5, size);
  }
}

void sends_first(scene& at, client& each) {
  const lane up{&each, true, second_channel};
  const step_rules waiting{.background = true};
  send_plain(at, {&each, each.number != 0}, 10, each.number == 0 ? large_size : 300 * kib, waiting);
  send_plain(at, {&each, true}, 11, 40 * kib, waiting);
  send_plain(at, {&each, true}, 12, 40 * kib, waiting);
  const step_rules doomed{.background = true, .cancellable = true};
  each.doomed_send = &send_plain(at, {&each, false}, 13, large_size, doomed);
  each.doomed_receive = &receive_plain(at, up, unsent_tag, 8, doomed);
  for (const std::uint64_t tag : {14U, 14U, 15U, 16U, 17U}) send_plain(at, up, tag, tag * 700);
  send_plain(at, up, 110 + each.number, 2000);
  flush_lane(at, up);
  receive_in_vain(at, up);
}

void receives_after(scene& at, client& each) {
  const lane up{&each, true, second_channel};
  each.doomed_send->cancel_wanted = each.doomed_receive->cancel_wanted = true;
  receive_from_any(at, up, 110 + each.number);
  if (!receive_at_once(at, up, 17, at.space(16 * kib))) receive_owned(at, up, 17);
  probe_for(at, up, 16, probe_use::drop);
  probe_for(at, up, 15, probe_use::read);
  receive_owned(at, up, 14);
  receive_plain(at, up, 14, 16 * kib);
  probe_for(at, {&each, true}, 12, probe_use::discard);
  probe_for(at, {&each, true}, 11, probe_use::read);
  receive_owned(at, {&each, each.number != 0}, 10);
}

void awaits_and_calls(scene& at, client& each) {
  receive_owned(at, {&each, true, second_channel}, 16);
  converse(at, {&each, each.number == 0}, 20);
  make_call(at, each, call_style::small);
  make_call(at, each, each.number == 0 ? call_style::with_body : call_style::throwing);
  make_call(at, each, call_style::cancelled);
}

void last_words(scene& at, client& each) {
  for (const std::size_t size : {200U, 9000U})
    send_plain(at, {&each, true}, 120 + each.number, size);
}

// The first client closes, and the second drops its handles.
void part_ways(scene& at, client& each) {
  each.parting = true;
  if (each.number == 0) {
    at.run.begin("close", &each, {}, [&at, &each](attempt& close) {
      const exposed call;
      each.dialled.async_close(close.handler([&at, &each](std::error_code error) {
        if (!error) at.book.closed({&each, true});
      }));
    });
    return;
  }
  each.dialled_watch->cancel_wanted = true;
  at.run.settle();
  if (!each.harm.empty()) return;
  const exposed call;
  each.calls = {};
  each.dialled = {};
}

void read_after_end(scene& at, client& each) {
  for (int count = 0; count < 2; ++count) receive_from_any(at, {&each, true}, 120 + each.number);
}

// A lost message gives an error in its place, so one failure is not yet the end.
void collect_leftovers(scene& at, client& each) {
  const std::span space = at.space(16 * kib);
  for (const bool to_server : {true, false}) {
    if (!(to_server ? each.accepted : each.dialled)) continue;
    for (const std::size_t channel : {std::size_t{0}, second_channel}) {
      for (int count = 0; count < 24; ++count) {
        receive_at_once(at, {&each, to_server, channel}, any_tag, space);
      }
    }
  }
}

void drop_handles(client& each) {
  const exposed call;
  each.loan = {};
  each.lent = {};
  each.calls = {};
  each.dialled = {};
  each.accepted = {};
}

// What is left of the calls that a fault cut short stays receivable, like any other message.
void drain_calls(const engine& idle, std::span<std::byte> space) {
  const receiver calls = idle.channel(default_call_channel);
  std::error_code error;
  while (calls.try_receive(any_tag, asio::buffer(space.data(), space.size()), error) && !error) {
  }
}

void await_empty(scene& at, std::string_view whose, const engine& idle) {
  engine_counters now;
  const std::span space = at.space(16 * kib);
  const bool emptied = at.run.comes_true([&] {
    at.unclaimed.clear();
    drain_calls(idle, space);
    now = idle.counters();
    return now.peers == 0 && now.fragments_in_use == 0 && now.budget_bytes_promised == 0;
  });
  if (emptied) return;
  breach(ending::leak, fmt::format("{} keeps {} peers, {} fragments and {} bytes of budget", whose,
                                   now.peers, now.fragments_in_use, now.budget_bytes_promised));
}

void check_aftermath(scene& at) {
  enter_stage("aftermath");
  for (client& each : std::span{at.clients}.first(2)) {
    collect_leftovers(at, each);
    drop_handles(each);
  }
  at.book.check();
  const auto& [first, second, fresh] = at.clients;
  if (!first.harm.empty() && !second.harm.empty() && current_plan().what->how != manner::spell) {
    breach(ending::wrong_result,
           fmt::format("one fault ended both clients: {}; {}", first.harm, second.harm));
  }
  await_empty(at, "the server", *at.server);
  await_empty(at, "a client", *first.own);
  await_empty(at, "a client", *second.own);
}

void welcome_fresh_client(scene& at, client& fresh) {
  enter_stage("a fresh client");
  at.run.forbid_failures(true);
  join_server(at, fresh);
  at.run.settle();
  admit_client(at, fresh);
  make_call(at, fresh, call_style::small);
  at.run.settle();
  at.run.forbid_failures(false);
}

// The fresh client is still connected and served, and an accept is pending.
void destroy_all(scene& at) {
  enter_stage("destruction");
  at.clients[2].parting = true;
  at.run.expect_any_error();
  {
    const exposed call;
    at.port = {};
    at.service.reset();
    at.server.reset();
    for (client& each : at.clients) each.own.reset();
  }
  drop_handles(at.clients[2]);
  at.run.run_out();
}

}  // namespace

ending run_exchange(std::string_view transport) {
  scene at;
  for (std::size_t index = 0; index < at.clients.size(); ++index) at.clients[index].number = index;
  const std::string address =
      fmt::format("{}://{}", transport, transport == "shm" ? "" : "127.0.0.1:0");

  enter_stage("listening");
  make_engine(at, at.server);
  at.run.insist("listen", [&] { at.port = at.server->listen(address); });
  open_service(at);
  accept_next(at);
  play_stage(at, "connecting", join_server);
  for (client& each : std::span{at.clients}.first(2)) admit_client(at, each);

  play_stage(at, "receives first", receives_first);
  play_stage(at, "sends first", sends_first);
  play_stage(at, "receives after", receives_after);
  play_stage(at, "coroutines and calls", awaits_and_calls);
  play_stage(at, "one-sided access", lend_and_access);
  for (const auto let_go : {revoke_loan, release_region}) {
    for (client& each : at.clients) let_go(at, each);
    at.run.settle();
  }
  play_stage(at, "last words", last_words);
  play_stage(at, "parting", part_ways);
  at.run.settle_connections();
  play_stage(at, "reading after the end", read_after_end);

  set_calm(true);
  check_aftermath(at);
  welcome_fresh_client(at, at.clients[2]);
  set_calm(false);
  const bool harmed = !at.clients[0].harm.empty() || !at.clients[1].harm.empty();
  destroy_all(at);
  return harmed ? ending::peer_ended
                : (at.run.any_failed() ? ending::operation_failed : ending::clean);
}

}  // namespace weft::sweep
