#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::tool {

/// Counts durations, to within 1/64 of each, in constant time and space.
class histogram {
 public:
  using nanoseconds = std::chrono::nanoseconds;

  void add(nanoseconds sample) noexcept {
    longest_ = std::max(longest_, sample);
    ++counts_[bucket_of(static_cast<std::uint64_t>(sample.count()))];
    ++total_;
  }

  [[nodiscard]] bool empty() const noexcept { return total_ == 0; }
  [[nodiscard]] nanoseconds longest() const noexcept { return longest_; }

  /// The least duration that `share` of the samples do not exceed.
  [[nodiscard]] nanoseconds quantile(double share) const noexcept {
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
      seen += counts_[bucket];
      if (seen > 0 && static_cast<double>(seen) >= share * static_cast<double>(total_)) {
        return std::min(longest_, end_of(bucket));
      }
    }
    return longest_;
  }

  struct bar {
    nanoseconds up_to{};
    double share = 0;
  };

  /// At most `most` bars from the 1st percentile to the 99th, on a scale that is nearly
  /// logarithmic, and one more for all longer samples. The first has all shorter ones. There must
  /// be a sample.
  [[nodiscard]] std::vector<bar> bars(std::size_t most) const {
    const std::size_t first = bucket_of(static_cast<std::uint64_t>(quantile(0.01).count()));
    const std::size_t last = bucket_of(static_cast<std::uint64_t>(quantile(0.99).count()));
    const std::size_t width = ((last - first) / most) + 1;
    const std::size_t end = bucket_of(static_cast<std::uint64_t>(longest_.count())) + 1;
    std::vector<bar> all;
    for (std::size_t bucket = 0; bucket < end;) {
      const std::size_t next = bucket > last ? end : std::min(std::max(bucket, first) + width, end);
      std::uint64_t count = 0;
      for (; bucket < next; ++bucket) count += counts_[bucket];
      all.push_back({std::min(longest_, end_of(next - 1)),
                     static_cast<double>(count) / static_cast<double>(total_)});
    }
    return all;
  }

 private:
  static constexpr std::size_t steps = 64;  // To each doubling.

  static std::size_t bucket_of(std::uint64_t value) noexcept {
    const auto shift = static_cast<std::size_t>(std::bit_width(value | steps)) - 7;
    return (shift * steps) + (value >> shift);
  }
  static nanoseconds end_of(std::size_t bucket) noexcept {
    const std::size_t shift = std::max(bucket / steps, std::size_t{1}) - 1;
    return nanoseconds{((bucket - (shift * steps) + 1) << shift) - 1};
  }

  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(59 * steps);
  std::uint64_t total_ = 0;
  nanoseconds longest_{};
};

}  // namespace weft::tool
