// The operations that send and receive messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tuple>

#include <weft/detail/operation.hpp>
#include <weft/export.hpp>
#include <weft/match.hpp>
#include <weft/memory/keyed_queue.hpp>

namespace weft {

struct incoming;
struct outgoing;
struct receipt;
class message;
class arrival;

namespace detail {

class incoming_transfer;
class outgoing_transfer;
class posted_receives;
struct any_peer_mailbox;
struct inbound_lane;
struct waiting_message;
struct in_lane;

/// A send or a flush. Those of one channel are also listed in the order of their start.
class WEFT_EXPORT send_operation : public operation, public memory::list_hook<in_lane> {
 public:
  struct flush {};

  send_operation(handle subject, std::uint64_t sent_tag) noexcept
      : operation{std::move(subject)}, tag{sent_tag} {}
  send_operation(handle subject, flush /*unused*/) noexcept
      : operation{std::move(subject)}, is_flush{true} {}

  void begin() override;
  [[nodiscard]] bool withdraw() final;

  std::uint64_t tag = 0;  ///< Of a flush, how many copies `try_send` had made before it.
  bool is_flush = false;
  bool is_batch = false;
  unsigned transfers = 0;                ///< That hold some of its memory.
  outgoing_transfer* offered = nullptr;  ///< The one that has yet to be accepted.
  std::uint64_t awaited_packets = 0;     ///< How many a flush needs the peer to hold.

 protected:
  ~send_operation() = default;
};

/// Sends that go one after another. `tag` and `bytes` are those of the next.
class batch_send : public send_operation {
 public:
  using signature = void(std::error_code, std::size_t);

  batch_send(handle subject, std::span<const outgoing> all, std::size_t written) noexcept
      : send_operation{std::move(subject), 0}, messages{all}, issued{written} {
    is_batch = true;
  }

  void on_cancellation(asio::cancellation_type asked) final {
    if (allows_effects(asked) || (!foreign && issued == (offered != nullptr ? 1U : 0U))) cancel();
  }
  void fail_from(std::size_t index) noexcept { first_failed = std::min(first_failed, index); }
  [[nodiscard]] std::tuple<std::size_t> take_results() const noexcept {
    return std::min(issued, first_failed);
  }

  const std::span<const outgoing> messages;
  std::size_t issued;  ///< So many have been written or offered.
  std::size_t first_failed = SIZE_MAX;
  part next_part;

 protected:
  ~batch_send() = default;
};

/// A message's bytes, in a block that goes back to its engine's cache from any thread.
struct owned_bytes {
  struct WEFT_EXPORT give_back {
    void operator()(void* used) const noexcept;

    context* engine;
    std::size_t size;
  };

  std::unique_ptr<void, give_back> block;
  std::span<std::byte> bytes;
};

/// A message that a probe has claimed. Unless it is settled, it goes back to its place.
class WEFT_EXPORT claim {
 public:
  claim() noexcept = default;
  claim(handle source, waiting_message& claimed) noexcept
      : source_{std::move(source)}, claimed_{&claimed} {}
  claim(claim&& other) noexcept
      : source_{std::move(other.source_)}, claimed_{std::exchange(other.claimed_, nullptr)} {}
  claim& operator=(claim&& other) noexcept {
    claim replaced{std::move(other)};
    std::swap(source_, replaced.source_);
    std::swap(claimed_, replaced.claimed_);
    return *this;
  }
  ~claim() {
    if (claimed_ != nullptr) give_up(false);
  }

  [[nodiscard]] waiting_message* get() const noexcept { return claimed_; }
  /// Whether reading it would take no waiting, which once true stays so.
  [[nodiscard]] bool at_hand() const noexcept;
  void settle() noexcept { claimed_ = nullptr; }
  /// From any thread. The message is thrown away if `discard`, and otherwise goes back.
  void give_up(bool discard) noexcept;

 private:
  handle source_;
  waiting_message* claimed_ = nullptr;
};

/// A receive of any kind. `tag` and `mask` say what it wants, and then `arrived_tag`, `size` and
/// `source` what it got.
class WEFT_EXPORT receive_operation : public operation,
                                      public memory::keyed_hooks<receive_operation> {
 public:
  enum class mode : std::uint8_t { into_buffer, owning, probe };

  void begin() final;
  [[nodiscard]] bool withdraw() final;

  /// Ends the receive if its message is wholly at hand, and leaves it out of the ready list. False,
  /// with no effect on it, if not.
  [[nodiscard]] bool attempt();

  /// Makes `bytes` a block of its own. Throws `std::bad_alloc`.
  void own(std::size_t count);

  [[nodiscard]] match wanted() const noexcept { return {tag, mask}; }

  const mode kind;
  bool is_batch = false;
  bool of_claim = false;     ///< It reads `claimed`, and matches nothing else.
  bool in_transfer = false;  ///< It has matched a message whose bytes are on their way.
  std::uint64_t tag;
  std::uint64_t mask;
  std::uint64_t key = 0;   ///< Of `posted_in`.
  std::uint64_t rank = 0;  ///< The lowest has waited longest.
  posted_receives* posted_in = nullptr;
  inbound_lane* lane = nullptr;  ///< It looks into one or the other.
  any_peer_mailbox* any_peer = nullptr;

  std::uint64_t arrived_tag = 0;
  std::size_t size = 0;
  lease_ptr source;  ///< Set only if `target` names no peer.
  claim claimed;
  owned_bytes owned;

 protected:
  receive_operation(handle subject, mode how, match what) noexcept
      : operation{std::move(subject)}, kind{how}, tag{what.tag}, mask{what.mask} {}
  receive_operation(handle subject, mode how, claim read) noexcept
      : receive_operation{std::move(subject), how, any_tag} {
    of_claim = true;
    claimed = std::move(read);
  }
  ~receive_operation() = default;

  [[nodiscard]] handle take_source() noexcept {
    if (target.held->leased != nullptr) return std::move(target);
    return {std::move(source), target.channel};
  }
};

class buffer_receive : public receive_operation {
 public:
  using signature = void(std::error_code, receipt);

  template <class Wanted>
  buffer_receive(handle subject, Wanted what) noexcept
      : receive_operation{std::move(subject), mode::into_buffer, std::move(what)} {}
  inline std::tuple<receipt> take_results() noexcept;

 protected:
  ~buffer_receive() = default;
};

/// Receives that go one after another. `tag`, `mask` and `bytes` are those of the next.
class batch_receive : public receive_operation, public memory::keyed_hooks<batch_receive> {
 public:
  using signature = void(std::error_code, std::size_t);

  batch_receive(handle subject, std::span<incoming> all, std::size_t at_least) noexcept
      : receive_operation{std::move(subject), mode::into_buffer, any_tag},
        slots{all},
        least{at_least} {
    is_batch = true;
  }

  void on_cancellation(asio::cancellation_type asked) final {
    if (allows_effects(asked) || least == 1 || (!foreign && count == 0 && !in_transfer)) cancel();
  }
  [[nodiscard]] std::tuple<std::size_t> take_results() const noexcept { return count; }

  const std::span<incoming> slots;
  const std::size_t least;  ///< It waits for no more than this many.
  std::size_t count = 0;
  part next_part;
  incoming_transfer* ahead = nullptr;  ///< Fills the slot after the next.
  bool arrived_ahead = false;
  bool seeking = false;

  std::uint64_t first_key = 0;  ///< Of its first slot's match.
  bool known_uniform = false;   ///< Every slot has that match.
  memory::intrusive_list<operation> followers;

 protected:
  ~batch_receive() = default;
};

class owning_receive : public receive_operation {
 public:
  using signature = void(std::error_code, message);

  template <class Wanted>
  owning_receive(handle subject, Wanted what) noexcept
      : receive_operation{std::move(subject), mode::owning, std::move(what)} {}
  inline std::tuple<message> take_results() noexcept;

 protected:
  ~owning_receive() = default;
};

class probe : public receive_operation {
 public:
  using signature = void(std::error_code, arrival);

  probe(handle subject, match what) noexcept
      : receive_operation{std::move(subject), mode::probe, what} {}
  inline std::tuple<arrival> take_results() noexcept;

 protected:
  ~probe() = default;
};

[[nodiscard]] WEFT_EXPORT bool try_send(const handle& target, std::uint64_t tag,
                                        const buffer_list& bytes, std::error_code& error);

/// Whether this thread is in a handler that the engine runs, no other is ready, and the turn has
/// time for one more.
[[nodiscard]] WEFT_EXPORT bool may_go_on(const handle& target) noexcept;
[[nodiscard]] WEFT_EXPORT bool send_if_may_go_on(const handle& target, std::uint64_t tag,
                                                 const buffer_list& bytes);
/// The same for as many as fit the open packet. Returns how many.
[[nodiscard]] WEFT_EXPORT std::size_t send_run_if_may_go_on(const handle& target,
                                                            std::span<const outgoing> messages);
/// Within the engine's turn, whether a message is stored or arriving that may match.
[[nodiscard]] WEFT_EXPORT bool seems_at_hand(const handle& target, std::uint64_t tag,
                                             std::uint64_t mask);

/// The two numbers are apart, or the compiler would load them as one, and stall on their stores.
struct found_message {
  std::uint64_t tag = 0;
  lease_ptr source;  ///< Set only if the receive names no peer.
  std::size_t size = 0;
};

/// If the handler `may_go_on`, takes the message that a reader is at, if that is the one to match.
[[nodiscard]] WEFT_EXPORT bool receive_in_place(const handle& target, std::uint64_t tag,
                                                std::uint64_t mask, const buffer_list& space,
                                                found_message& got);

/// True if `got` describes a message: a delivered one, or with an error, one that was not.
[[nodiscard]] WEFT_EXPORT bool try_receive(const handle& target, std::uint64_t tag,
                                           std::uint64_t mask, const buffer_list& space,
                                           found_message& got, std::error_code& error);

}  // namespace detail
}  // namespace weft
