#include "pending.hpp"

#include <utility>

namespace weft::test {
namespace {

template <class Start>
pending started(Start start) {
  pending result;
  start(result.completion());
  return result;
}

}  // namespace

void pending::handler::operator()(std::error_code error) const {
  ++state->completions;
  state->error = error;
}

void pending::handler::operator()(std::error_code error, receipt got) const {
  state->got = std::move(got);
  (*this)(error);
}

void pending::handler::operator()(std::error_code error, message owned) const {
  state->owned = std::move(owned);
  (*this)(error);
}

void pending::handler::operator()(std::error_code error, arrival probed) const {
  state->probed = std::move(probed);
  (*this)(error);
}

void pending::handler::operator()(std::error_code error, peer connected) const {
  state->connected = std::move(connected);
  (*this)(error);
}

pending send(const peer& to, std::uint64_t tag, std::span<const std::byte> data, limit within) {
  const asio::const_buffer whole{data.data(), data.size()};
  return started([&](auto done) { to.async_send(tag, whole, timeout(within, done)); });
}

pending send(const peer& to, std::uint64_t tag, std::string_view text) {
  return send(to, tag, std::as_bytes(std::span{text}));
}

pending send(const peer& to, std::uint64_t tag, const std::vector<asio::const_buffer>& parts) {
  return started([&](auto done) { to.async_send(tag, parts, done); });
}

pending receive(const receiver& from, match wanted, std::span<std::byte> space, limit within) {
  const asio::mutable_buffer whole{space.data(), space.size()};
  return started([&](auto done) { from.async_receive(wanted, whole, timeout(within, done)); });
}

pending receive(const receiver& from, match wanted,
                const std::vector<asio::mutable_buffer>& parts) {
  return started([&](auto done) { from.async_receive(wanted, parts, done); });
}

pending receive(const receiver& from, match wanted) {
  return started([&](auto done) { from.async_receive(wanted, done); });
}

pending probe(const receiver& from, match wanted) {
  return started([&](auto done) { from.async_probe(wanted, done); });
}

pending read(arrival& probed, std::span<std::byte> space) {
  const asio::mutable_buffer whole{space.data(), space.size()};
  return started([&](auto done) { probed.async_read(whole, done); });
}

pending read(arrival& probed) {
  return started([&](auto done) { probed.async_read(done); });
}

pending read(const peer& from, const remote_handle& granted, extents remote,
             const std::vector<asio::mutable_buffer>& local) {
  return started([&](auto done) { from.async_read(granted, std::move(remote), local, done); });
}

pending write(const peer& to, const remote_handle& granted, extents remote,
              const std::vector<asio::const_buffer>& local, std::optional<notification> notice) {
  return started([&](auto done) {
    notice ? to.async_write(granted, std::move(remote), local, *notice, done)
           : to.async_write(granted, std::move(remote), local, done);
  });
}

pending revoke(const grant& revoked) {
  return started([&](auto done) { revoked.async_revoke(done); });
}

pending release(region& released) {
  return started([&](auto done) { released.async_release(done); });
}

pending flush(const peer& to) {
  return started([&](auto done) { to.async_flush(done); });
}

pending close(const peer& closed) {
  return started([&](auto done) { closed.async_close(done); });
}

pending wait_closed(const peer& watched) {
  return started([&](auto done) { watched.async_wait_closed(done); });
}

pending connect(const engine& from, std::string_view address) {
  return started([&](auto done) { from.async_connect(address, done); });
}

pending accept(const listener& at) {
  return started([&](auto done) { at.async_accept(done); });
}

}  // namespace weft::test
