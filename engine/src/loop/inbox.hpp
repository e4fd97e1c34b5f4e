#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>

#include <weft/detail/operation.hpp>

namespace weft::detail {

/// What other threads, and destructors on any thread, ask of an engine. Nothing in it can fail.
class inbox {
 public:
  using mail_list = memory::intrusive_list<mail, mail>;

  struct request {
    mail& subject;
    mail::kind asks;
  };

  /// `wake` is called, on the asking thread, when the inbox stops being empty.
  explicit inbox(std::function<void()> wake) : wake_{std::move(wake)} {}

  /// False, with no effect, once the inbox has closed.
  bool post(mail& subject, mail::kind asks) noexcept;

  [[nodiscard]] bool has_mail() const noexcept { return has_mail_.load(std::memory_order_acquire); }
  /// Moves the messages that are to be put back to `into`, and returns how many requests are left.
  std::size_t take_returned(mail_list& into) noexcept;
  /// The oldest request, if there is one.
  [[nodiscard]] std::optional<request> take() noexcept;

  /// The operation is leaving for its handler's executor, so its cancellations are dropped.
  void forget(operation& leaving) noexcept;

  void close() noexcept;

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  mail_list returned_;
  mail_list requests_;
  std::size_t waiting_ = 0;  // No fewer than there are requests.
  std::atomic<bool> has_mail_ = false;
  bool closed_ = false;
};

}  // namespace weft::detail
