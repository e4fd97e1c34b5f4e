#include "connection.hpp"

#include <chrono>

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <weft/error.hpp>
#include <weft/serial/record.hpp>

#include "shared_receives.hpp"

namespace weft::transport::fabric {
namespace {

// A send fails too when the peer has closed, and its last packets may still be on their way in. The
// provider then reports the break after them. Where it does not, this is how long they have.
constexpr duration grace_for_last_packets = std::chrono::milliseconds{50};

owned<fid_ep> open_endpoint(domain& device, fi_info& info, connection* context) {
  return open_object<fid_ep>("fi_endpoint", [&](fid_ep** out) {
    return fi_endpoint(device.handle(), &info, out, context);
  });
}

}  // namespace

connection::connection(services& link, fi_info& info, path_token token)
    : link_{link},
      device_{link.completions.device()},
      token_{token},
      end_{link.completions, open_endpoint(device_, info, this), *this},
      news_{link.news, token} {
  body_.kind = memory::fragment_class::user;
  end_.bind(link.events);
  if (link.receives != nullptr) end_.bind(link.receives->id());
  end_.enable();
  if (link.receives != nullptr) link.receives->on_path_added();
}

connection::~connection() {
  sever();  // A forked child may hold the socket too, so closing it would not be enough.
  if (link_.receives != nullptr) link_.receives->on_path_removed();
}

void connection::connect(const socket_address& remote) {
  const auto data = serial::encoded(other_end(token_));
  must(fi_connect(end_.get(), remote.data(), data.data(), data.size()), "fi_connect");
}

void connection::accept() {
  clear_errno();
  must(fi_accept(end_.get(), nullptr, 0), "fi_accept");
  on_connected();
}

// It fails only for a connection that is down already.
void connection::sever() noexcept { fi_shutdown(end_.get(), 0); }

bool connection::send(memory::fragment& outgoing) noexcept {
  if (failure_) return false;
  const ssize_t result = end_.send(outgoing);
  if (result != 0 && result != -FI_EAGAIN)
    on_failed(outgoing, error_from(static_cast<int>(-result)));
  return result == 0;
}

// Not by `fi_inject`, whose failure nobody hears of.
void connection::inject(std::span<const std::byte> packet) noexcept {
  memory::fragment* copy = device_.copy_of(packet);
  if (copy != nullptr && send(*copy)) return;
  if (copy != nullptr) copy->release();
  if (device_.traits().lossless)
    fail(memory::no_memory(), grace_for_last_packets);  // Nobody repeats it.
}

void connection::hold(bool held) noexcept {
  held_ = held;
  if (held) {
    unlink();
  } else if (!receiving_ && !linked() && link_.receives == nullptr) {
    link_.without_a_receive.push_back(*this);
  }
}

void connection::post_receive() noexcept {
  receiving_ = end_.post_receive();
  if (receiving_) unlink();
}

void connection::receive_body(std::span<std::byte> space, const body_mark& mark) noexcept {
  body_.storage = space;
  body_.size = space.size();
  body_.end_mark = {};
  expected_mark_ = mark;
  receiving_ = true;
  if (const ssize_t result = end_.receive_body(body_); result != 0) {
    fail(error_from(static_cast<int>(-result)), {});
  }
}

void connection::on_received(memory::fragment& filled, std::size_t size,
                             link_events& events) noexcept {
  if (&filled == &body_) {
    const bool whole = size == body_.size + sizeof(body_mark) && body_.end_mark == expected_mark_;
    if (!whole) return fail(errc::packet_lost, {});
    receiving_ = false;
    return events.on_body(token_);
  }
  if (size == 0) {  // No packet is empty, so the stream has gone wrong.
    filled.release();
    return fail(errc::packet_lost, {});
  }
  receiving_ = false;
  hold(held_);
  filled.size = size;
  events.on_packet(filled, nullptr);
}

void connection::on_failed(const memory::fragment& carried, std::error_code why) noexcept {
  if (why == std::errc::bad_address && carried.kind == memory::fragment_class::user) {
    return fail(errc::bad_buffer, {});
  }
  // Those two only say that the connection went down under the operation.
  const bool reset = why == std::errc::operation_canceled || why == std::errc::not_connected;
  fail(reset ? error_from(FI_ECONNRESET) : why, grace_for_last_packets);
}

void connection::fail(std::error_code why, duration grace) noexcept {
  if (!failure_) failure_ = why;
  if (news_.linked()) return report_failure();
  device_.env().timers.expire_within(grace_, grace);
}

}  // namespace weft::transport::fabric
