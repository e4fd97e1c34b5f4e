#include "inbox.hpp"

namespace weft::detail {

bool inbox::post(mail& subject, mail::kind asks) noexcept {
  using kind = mail::kind;
  const std::scoped_lock lock{mutex_};
  if (closed_ || (asks == kind::cancel && !static_cast<operation&>(subject).reachable))
    return false;
  if (asks == kind::end_lease) ++static_cast<lease&>(subject).posted_ends;
  ++waiting_;
  if (!subject.linked()) {
    subject.asks = asks;
    (asks == kind::put_back ? returned_ : requests_).push_back(subject);
  } else if (subject.asks == kind::start) {
    subject.asks = kind::start_cancelled;
  }
  // Under the lock, so that the executor cannot shut down meanwhile.
  if (!has_mail_.exchange(true, std::memory_order_release)) wake_();
  return true;
}

std::size_t inbox::take_returned(mail_list& into) noexcept {
  const std::scoped_lock lock{mutex_};
  into.append(returned_);
  return waiting_;
}

std::optional<inbox::request> inbox::take() noexcept {
  const std::scoped_lock lock{mutex_};
  mail* oldest = requests_.front();
  if (oldest == nullptr) {
    waiting_ = 0;
    has_mail_.store(!returned_.empty(), std::memory_order_relaxed);
    return std::nullopt;
  }
  --waiting_;
  const bool repeats =
      oldest->asks == mail::kind::end_lease && --static_cast<lease*>(oldest)->posted_ends > 0;
  if (!repeats) oldest->unlink();
  return request{*oldest, oldest->asks};
}

void inbox::forget(operation& leaving) noexcept {
  const std::scoped_lock lock{mutex_};
  leaving.reachable = false;
  memory::unlink<mail>(leaving);
}

void inbox::close() noexcept {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
}

}  // namespace weft::detail
