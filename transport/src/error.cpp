#include <string>

#include <weft/error.hpp>

namespace weft {
namespace {

const char* describe(errc error) {
  switch (error) {
    case errc::peer_lost:
      return "the peer was lost: it died, or was silent for the whole peer timeout";
    case errc::message_too_large:
      return "the message is too large for this receive and stays queued; receive it into a "
             "buffer of its size";
    case errc::backlog_full:
      return "unread messages have filled the channel's window for the whole peer timeout; "
             "receive them first, or raise channel_window_bytes";
    case errc::closed:
      return "this side has already closed the peer or listener";
    case errc::withdrawn:
      return "the sender cancelled the message before it was read";
    case errc::budget_exhausted:
      return "the receive budget has no room for another peer or channel; raise "
             "receive_budget_bytes or peer_budget_bytes on the receiving side";
    case errc::protocol_violation:
      return "the peer broke the wire protocol and was dropped";
    case errc::path_drops_packets:
      return "the path passes small packets but drops large ones; check its MTU, and connect "
             "again to agree on a smaller size";
    case errc::bad_address:
      return "the address is malformed; write it like tcp://127.0.0.1:7000, tcp://[::1]:7000 or "
             "shm://name";
    case errc::unknown_transport:
      return "the address names an unknown transport; `weft info` lists them";
    case errc::provider_missing:
      return "libfabric, its provider for this transport or that provider's device is missing, or "
             "FI_PROVIDER excludes it";
    case errc::host_not_found:
      return "the host name was not found";
    case errc::address_in_use:
      return "the address is already in use; choose another port, or 0 for a free one";
    case errc::address_not_local:
      return "the address does not belong to this host";
    case errc::connection_refused:
      return "the connection was refused: nothing listens at that address";
    case errc::connect_timed_out:
      return "nothing answered at that address within the peer timeout";
    case errc::version_mismatch:
      return "the other side speaks another version of the wire protocol; run the same weft "
             "release on both";
    case errc::authentication_failed:
      return "the two sides do not have the same secret";
    case errc::secret_required:
      return "listening beyond loopback needs a shared secret: set options::secret "
             "(--secret-file), or waive it with allow_unauthenticated (--allow-unauthenticated)";
    case errc::other_user:
      return "the other side runs as another user, and shm:// admits only the same";
    case errc::shared_memory_exhausted:
      return "one side has no memory for the ring; check its free memory, its limits on address "
             "space, file size and open files (`ulimit -v`, `-f`, `-n`), and vm.max_map_count";
    case errc::out_of_bounds:
      return "an extent reaches outside the granted memory";
    case errc::wrong_access:
      return "the grant does not allow this kind of access";
    case errc::revoked:
      return "the grant has been revoked";
    case errc::wrong_peer:
      return "the grant was made to another peer";
    case errc::stale_handle:
      return "the handle is not from this peer, or is from an earlier life of it";
    case errc::size_mismatch:
      return "the local buffers and the remote extents differ in total size";
    case errc::too_many_extents:
      return "the access has too many extents; split it into several of at most 262,144";
    case errc::not_notified:
      return "the bytes were written, but the write was cancelled while its notification waited "
             "for credit";
    case errc::locked_memory_limit:
      return "the memory cannot be registered, most likely because of the locked-memory limit; "
             "raise it with `ulimit -l`";
    case errc::out_of_memory:
      return "one side ran out of memory, and gave up the connection; raise its limit, or lower "
             "its receive_budget_bytes";
    case errc::bad_buffer:
      return "the kernel could not read or write a buffer, so the connection was given up; the "
             "memory is unmapped or protected, or is a mapped file that has been truncated";
    case errc::packet_lost:
      return "a packet was lost or cut short on a connection that should lose none";
    case errc::never_received:
      return "the peer did not receive a message that try_send had taken, within the peer timeout "
             "after its last handle was dropped";
    case errc::other_process:
      return "the engine belongs to the process that forked this one; make a new one here";
  }
  return "unknown weft error";
}

class category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "weft"; }
  [[nodiscard]] std::string message(int value) const override { return describe(errc{value}); }

  [[nodiscard]] std::error_condition default_error_condition(int value) const noexcept override {
    switch (errc{value}) {
      case errc::message_too_large:
        return std::errc::message_size;
      case errc::address_in_use:
        return std::errc::address_in_use;
      case errc::address_not_local:
        return std::errc::address_not_available;
      case errc::connection_refused:
        return std::errc::connection_refused;
      case errc::connect_timed_out:
        return std::errc::timed_out;
      default:
        return {value, *this};
    }
  }
};

}  // namespace

const std::error_category& error_category() noexcept {
  static const category instance;
  return instance;
}

}  // namespace weft
