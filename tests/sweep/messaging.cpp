#include "messaging.hpp"

#include <chrono>
#include <memory>

#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <asio/use_awaitable.hpp>

namespace weft::sweep {
namespace {

constexpr std::uint64_t typed_tag = 900;
constexpr std::size_t typed_size = 3000;

// More than an operation holds without allocating.
template <class Buffer>
std::array<Buffer, 20> cut_into_parts(auto whole) {
  std::array<Buffer, 20> parts;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::size_t first = whole.size() * index / parts.size();
    parts[index] = {whole.data() + first, (whole.size() * (index + 1) / parts.size()) - first};
  }
  return parts;
}

auto into_buffer(scene& at, lane by, attempt& receive, std::span<std::byte> space) {
  return receive.handler([&at, by, &receive, space](std::error_code error, const receipt& got) {
    if (!error) at.book.received(by.way(), got.tag, space.first(got.size), receive.started);
  });
}

auto into_message(scene& at, lane by, attempt& receive) {
  return receive.handler([&at, by, &receive](std::error_code error, const message& got) {
    if (!error) at.book.received(by.way(), got.tag(), got.bytes(), receive.started);
  });
}

// An arrival is read only once, so a read that fails is followed by an ordinary receive.
void read_claimed(scene& at, lane by, arrival& claimed) {
  const std::uint64_t tag = claimed.tag();
  at.run.begin("read of a probed message", by.of, {}, [&at, &claimed, by, tag](attempt& read) {
    const exposed call;
    if (read.of->attempts > 1) return by.recipient().async_receive(tag, into_message(at, by, read));
    claimed.async_read(into_message(at, by, read));
  });
}

constexpr unsigned conversation_length = 4;

// What Asio does to start and to end a coroutine is not weft's doing, so it is sheltered. The end
// lasts until the completion handler, which may be posted.
struct shelter_at_exit {
  ~shelter_at_exit() { hold_shelter(); }
};

asio::awaitable<void> speak(scene& at, lane by, std::uint64_t tag, unsigned& done) {
  const shelter_at_exit leaving;
  for (; done < conversation_length; ++done) {
    attempt& send = at.run.new_attempt();
    const letter& sent = at.book.write(by.way(), tag, 100 + (done * 5 * kib), send);
    std::exception_ptr thrown;
    try {
      set_exposed(true);
      co_await by.sender().async_send(tag, asio::buffer(sent.data), asio::use_awaitable);
    } catch (...) {
      thrown = std::current_exception();
    }
    set_exposed(false);
    send.ended = at.run.tick();
    send.error = error_of(thrown);
    if (thrown) std::rethrow_exception(thrown);
  }
}

asio::awaitable<void> hear(scene& at, lane by, std::uint64_t tag, unsigned& done) {
  const shelter_at_exit leaving;
  for (; done < conversation_length; ++done) {
    const std::uint64_t asked_at = at.run.tick();
    try {
      set_exposed(true);
      const message got = co_await by.recipient().async_receive(tag, asio::use_awaitable);
      set_exposed(false);
      at.book.received(by.way(), got.tag(), got.bytes(), asked_at);
    } catch (...) {
      set_exposed(false);
      throw;
    }
  }
}

// From inside the loop, `co_spawn` runs the coroutine up to its first wait before it returns.
void spawn_talker(scene& at, lane by, std::uint64_t tag, decltype(&speak) talker) {
  const auto done = std::make_shared<unsigned>(0);
  at.run.begin("coroutine", by.of, {}, [&at, by, tag, talker, done](attempt& whole) {
    asio::post(at.run.io(), [&at, &whole, by, tag, talker, done] {
      const sheltered spawning;
      asio::co_spawn(at.run.io(), talker(at, by, tag, *done),
                     [&at, &whole](const std::exception_ptr& thrown) {
                       at.run.complete(whole, error_of(thrown));
                       release_shelter();
                       set_exposed(true);
                     });
    });
  });
}

}  // namespace

step& send_plain(scene& at, lane by, std::uint64_t tag, std::size_t size, step_rules rules) {
  return at.run.begin("send", by.of, std::move(rules), [&at, by, tag, size](attempt& send) {
    const letter& sent = at.book.write(by.way(), tag, size, send);
    const exposed call;
    by.sender().async_send(tag, asio::buffer(sent.data), send.handler());
  });
}

void send_in_parts(scene& at, lane by, std::uint64_t tag, std::size_t size) {
  at.run.begin("send in parts", by.of, {}, [&at, by, tag, size](attempt& send) {
    const std::span whole{at.book.write(by.way(), tag, size, send).data};
    const exposed call;
    by.sender().async_send(tag, cut_into_parts<asio::const_buffer>(whole), send.handler());
  });
}

void send_typed(scene& at, lane by) {
  at.run.begin("typed send", by.of, {}, [&at, by](attempt& send) {
    const letter& sent = at.book.write(by.way(), typed_tag, typed_size, send);
    const exposed call;
    by.sender().async_send_value(typed_tag, sent.data, send.handler());
  });
}

void send_at_once(scene& at, lane by, std::uint64_t tag, std::size_t size) {
  attempt& send = at.run.new_attempt();
  const letter& sent = at.book.write(by.way(), tag, size, send);
  bool taken = false;
  try {
    const exposed call;
    taken = by.sender().try_send(tag, asio::buffer(sent.data), send.error);
  } catch (...) {
    send.error = error_of(std::current_exception());
  }
  send.ended = at.run.tick();
  if (send.error) at.run.note_failure("try_send", send.error);
  if (taken) return;
  send.error = asio::error::operation_aborted;
  send_plain(at, by, tag, size);
}

void flush_lane(scene& at, lane by) {
  at.run.begin("flush", by.of, {}, [&at, by](attempt& flush) {
    const exposed call;
    by.sender().async_flush(flush.handler([&at, &flush, by](std::error_code error) {
      if (!error) at.book.flushed(by.way(), flush);
    }));
  });
}

step& receive_plain(scene& at, lane by, match wanted, std::size_t size, step_rules rules) {
  const std::span space = at.space(size);
  return at.run.begin("receive", by.of, std::move(rules), [&at, by, wanted, space](attempt& one) {
    const exposed call;
    by.recipient().async_receive(wanted, asio::buffer(space.data(), space.size()),
                                 into_buffer(at, by, one, space));
  });
}

void receive_in_parts(scene& at, lane by, std::uint64_t tag, std::size_t size) {
  const std::span space = at.space(size);
  at.run.begin("receive in parts", by.of, {}, [&at, by, tag, space](attempt& one) {
    const exposed call;
    by.recipient().async_receive(tag, cut_into_parts<asio::mutable_buffer>(space),
                                 into_buffer(at, by, one, space));
  });
}

void receive_owned(scene& at, lane by, match wanted) {
  at.run.begin("owning receive", by.of, {}, [&at, by, wanted](attempt& one) {
    const exposed call;
    by.recipient().async_receive(wanted, into_message(at, by, one));
  });
}

void receive_typed(scene& at, lane by) {
  // As after any failure to unpack, the receiver is told, and the message is consumed.
  const auto not_unpacked = [](std::error_code error) {
    return error == pack_errc::no_memory && current_record().struck;
  };
  at.run.begin("typed receive", by.of, {.expected = not_unpacked}, [&at, by](attempt& one) {
    const exposed call;
    by.recipient().async_receive_value<test::bytes>(
        typed_tag, one.handler([&at, &one, by](std::error_code error, const test::bytes& got) {
          if (!error) at.book.received(by.way(), typed_tag, got, one.started);
          if (error == pack_errc::no_memory)
            at.book.discarded(by.way(), typed_tag, typed_size, one.started);
        }));
  });
}

void receive_on_strand(scene& at, lane by, std::uint64_t tag) {
  at.run.begin("receive on a strand", by.of, {}, [&at, by, tag](attempt& one) {
    const auto strand = asio::make_strand(at.run.io());
    const exposed call;
    by.recipient().async_receive(tag, asio::bind_executor(strand, into_message(at, by, one)));
  });
}

void receive_in_vain(scene& at, lane by) {
  const auto aborted = [](std::error_code error) {
    return error == asio::error::operation_aborted;
  };
  at.run.begin("receive with a timeout", by.of, {.expected = aborted}, [&at, by](attempt& one) {
    const exposed call;
    by.recipient().async_receive(unsent_tag,
                                 timeout(std::chrono::milliseconds{1}, into_message(at, by, one)));
  });
}

void receive_from_any(scene& at, lane by, std::uint64_t tag) {
  at.run.begin("any-peer receive", by.of, {.any_peer = true}, [&at, by, tag](attempt& one) {
    const auto then = [&at, &one, by](std::error_code error, const message& got) {
      if (error) return;
      if (!by.of->accepted) by.of->accepted = got.source();
      if (got.source() != by.of->accepted) breach(ending::wrong_result, "a wrong source");
      at.book.received(by.way(), got.tag(), got.bytes(), one.started);
    };
    const exposed call;
    at.server->channel(by.channel).async_receive(tag, one.handler(then));
  });
}

bool receive_at_once(scene& at, lane by, match wanted, std::span<std::byte> space) {
  std::error_code error;
  std::optional<receipt> got;
  at.run.insist("try_receive", [&] {
    got = by.recipient().try_receive(wanted, asio::buffer(space.data(), space.size()), error);
  });
  if (error || !got) return false;
  if (got->tag == notice_tag && got->size == 0 && !by.of->harm.empty()) return true;
  // A typed message is left over only if its connection ended. Its bytes follow their headers.
  const std::span data = space.first(got->size);
  const bool typed = got->tag == typed_tag && data.size() > typed_size;
  at.book.received(by.way(), got->tag, typed ? data.last(typed_size) : data, at.run.tick());
  return true;
}

void probe_for(scene& at, lane by, std::uint64_t tag, probe_use use) {
  at.run.begin("probe", by.of, {}, [&at, by, tag, use](attempt& probe) {
    const auto then = [&at, &probe, by, use](std::error_code error, arrival& claimed) {
      if (error || use == probe_use::drop) return;
      if (use == probe_use::read) return read_claimed(at, by, claimed);
      at.book.discarded(by.way(), claimed.tag(), claimed.size(), probe.started);
      at.run.insist("discard", [&] {
        if (claimed.unread()) claimed.discard();
      });
    };
    const exposed call;
    by.recipient().async_probe(tag, probe.handler(then));
  });
}

void converse(scene& at, lane by, std::uint64_t tag) {
  spawn_talker(at, by, tag, hear);
  spawn_talker(at, by, tag, speak);
}

}  // namespace weft::sweep
