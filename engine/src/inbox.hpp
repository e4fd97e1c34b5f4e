#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include <weft/detail/operation.hpp>

namespace weft::detail {

struct waiting_message;

/// What other threads, and destructors on any thread, ask of an engine.
class inbox {
 public:
  enum class kind : std::uint8_t { start, cancel, end_lease, put_back, discard };

  struct request {
    kind what{};
    operation* subject = nullptr;
    lease* unheld = nullptr;
    waiting_message* claimed = nullptr;
  };

  /// `wake` is called, on the asking thread, when the inbox stops being empty.
  explicit inbox(std::function<void()> wake) : wake_{std::move(wake)} {}

  /// False, with no effect, once the inbox has closed.
  bool post(const request& asked);

  [[nodiscard]] bool has_mail() const noexcept { return has_mail_.load(std::memory_order_acquire); }
  /// Exchanges the requests for the empty `into`.
  void take(std::vector<request>& into);

  /// The operation is leaving for its handler's executor, so later cancellations are dropped. Any
  /// earlier one must be taken before it goes.
  void forget(operation& leaving);

  void close();

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  std::vector<request> requests_;
  std::atomic<bool> has_mail_ = false;
  bool closed_ = false;
};

}  // namespace weft::detail
