#include "join_error.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

namespace weft {
namespace {

class join_kinds final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "weft.join_errc"; }

  [[nodiscard]] std::string message(int value) const override {
    switch (static_cast<join_errc>(value)) {
      case join_errc::bad_option:
        return "an option of the join makes no sense here";
      case join_errc::pmix_missing:
        return "there is a launcher, but no PMIx";
      case join_errc::launcher_failed:
        return "a call to the launcher failed";
      case join_errc::rank_failed:
        return "another rank died, or could not join";
      case join_errc::unreachable:
        return "a rank cannot be reached";
      case join_errc::timed_out:
        return "some rank did not join in time";
      case join_errc::out_of_step:
        return "another join of this process is pending, or was cut short";
    }
    return "unknown weft join error";
  }
};

// A failed join is mostly seen as the text of an exception in a job's output, so the code itself
// has to carry the particulars. Each different failure of this process is given the next value.
class join_failures final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "weft.join"; }
  [[nodiscard]] std::string message(int value) const override { return at(value).second; }
  [[nodiscard]] std::error_condition default_error_condition(int value) const noexcept override {
    return at(value).first;
  }

  std::error_code code_for(join_errc kind, std::string text) {
    const std::scoped_lock lock{mutex_};
    failure wanted{kind, std::move(text)};
    const auto index = std::ranges::find(known_, wanted) - known_.begin();
    if (index == std::ssize(known_)) known_.push_back(std::move(wanted));
    return {static_cast<int>(index), *this};
  }

 private:
  using failure = std::pair<join_errc, std::string>;

  [[nodiscard]] const failure& at(int value) const {
    const std::scoped_lock lock{mutex_};
    return value > 0 && value < std::ssize(known_) ? known_[static_cast<std::size_t>(value)]
                                                   : known_.front();
  }

  mutable std::mutex mutex_;
  std::deque<failure> known_{{join_errc{}, "unknown weft join error"}};  // Zero is no error.
};

}  // namespace

const std::error_category& join_category() noexcept {
  static const join_kinds instance;
  return instance;
}

std::error_code detail::join_error(join_errc kind, std::string text) {
  static auto* const failures = new join_failures;  // A code may outlive any static object.
  return failures->code_for(kind, std::move(text));
}

}  // namespace weft
