#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <weft/memory/fragment.hpp>

namespace weft::memory {

/// A place in the line for a pool's fragments.
class fragment_waiter : public list_hook<> {
 public:
  /// The waiter is first in line and the pool can serve it. It must soon call `admit` again or
  /// `leave`, but not from inside this call.
  virtual void on_turn() = 0;

 protected:
  ~fragment_waiter() = default;

 private:
  friend class fragment_pool;
  std::size_t wanted_ = 0;
};

/// Fragments of one class. The pool starts empty and grows in steps, each up to its size so far.
class fragment_pool {
 public:
  struct shape {
    std::size_t fragment_bytes;
    std::size_t cap;  ///< In fragments.
  };

  fragment_pool(fragment_class kind, shape limits, registrar& device) noexcept
      : kind_{kind}, shape_{limits}, device_{device} {}
  fragment_pool(const fragment_pool&) = delete;
  fragment_pool& operator=(const fragment_pool&) = delete;
  ~fragment_pool() = default;

  /// The most recently released fragment, whose bytes are the likeliest to be cached. Null when
  /// the pool is exhausted.
  [[nodiscard]] fragment* take() noexcept;
  void release(fragment& used) noexcept;

  /// True if the next `count` calls of `take` will succeed, whoever is waiting.
  [[nodiscard]] bool ensure_free(std::size_t count) noexcept;
  /// True if it is `waiter`'s turn and the next `count` calls of `take` will succeed. Otherwise
  /// `waiter` joins the line, or keeps its place in it.
  [[nodiscard]] bool admit(fragment_waiter& waiter, std::size_t count) noexcept;
  void leave(fragment_waiter& waiter) noexcept;

  /// If no long packet has come back since the last call, gives the system the pages that such
  /// packets have reached: now for the free fragments, and for the rest as they come back. A device
  /// keeps what is registered with it. Returns whether the pool was that idle.
  bool trim_if_idle() noexcept;

  [[nodiscard]] std::size_t fragment_bytes() const noexcept { return shape_.fragment_bytes; }
  [[nodiscard]] std::size_t cap() const noexcept { return shape_.cap; }
  [[nodiscard]] std::size_t allocated() const noexcept { return allocated_; }
  [[nodiscard]] std::size_t in_use() const noexcept { return in_use_; }
  [[nodiscard]] std::size_t available() const noexcept { return shape_.cap - in_use_; }

 private:
  struct slab {
    std::unique_ptr<std::byte[]> storage;
    registration registered;
    std::unique_ptr<fragment[]> fragments;
  };

  bool grow() noexcept;
  void call_next() noexcept;
  void trim(fragment& unused) const noexcept;

  fragment_class kind_;
  shape shape_;
  registrar& device_;
  std::vector<slab> slabs_;
  intrusive_list<fragment> free_;
  intrusive_list<fragment_waiter> line_;
  std::size_t allocated_ = 0;
  std::size_t in_use_ = 0;
  bool busy_ = false;
  bool trimming_ = false;
};

/// The pools of one link, which all its peers share.
struct fragment_pools {
  struct limits {
    std::size_t eager_bytes;
    std::size_t max_bytes;
    std::size_t user_fragments;
  };

  /// Of an eager or reserve fragment, unless whole packets are smaller.
  static constexpr std::size_t small_packet_bytes = 2048;

  /// The receive, reserve and relief pools have no cap of their own: their holders each take a
  /// bounded number, so that no peer can leave another without.
  fragment_pools(std::size_t packet_bytes, const limits& caps, registrar& device) noexcept;

  /// As in `fragment_pool`. True if all were idle.
  bool trim_if_idle() noexcept;

  [[nodiscard]] std::size_t fragments_in_use() const noexcept;
  [[nodiscard]] std::size_t allocated_bytes() const noexcept;

  fragment_pool eager;
  fragment_pool max;
  fragment_pool user;
  fragment_pool receive;
  fragment_pool reserve;
  fragment_pool relief;  ///< Max fragments for peers that stalled ones have left without.

  /// How many of the receive fragments in use hold a packet that may not be read for long: it waits
  /// for an earlier one, or its session has ended. The link does not wait for those.
  std::size_t set_aside = 0;
};

}  // namespace weft::memory
