#include "messages.hpp"

#include <random>

namespace weft::benchmark {
namespace {

constexpr std::size_t struct_count = 16;
constexpr std::size_t array_bytes = std::size_t{8} << 20;

class dice {
 public:
  std::uint64_t word() { return random_(); }
  double real() { return static_cast<double>(word() >> 11) / 1e9; }

  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(word() % (most - least + 1));
  }

  std::string text(std::uint32_t least, std::uint32_t most) {
    std::string letters(between(least, most), ' ');
    for (char& letter : letters) letter = static_cast<char>(between('a', 'z'));
    return letters;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace

std::vector<reading> make_readings() {
  dice roll;
  std::vector<reading> all(struct_count);
  for (reading& next : all) {
    next = {roll.word(),
            static_cast<std::int64_t>(roll.word() >> 3),
            roll.between(1, 100'000),
            roll.real(),
            static_cast<float>(roll.real()),
            roll.between(0, 1) == 1};
  }
  return all;
}

std::vector<order> make_orders(std::uint32_t least_lines, std::uint32_t most_lines) {
  dice roll;
  std::vector<order> all(struct_count);
  for (order& next : all) {
    next.id = roll.word();
    next.customer = {roll.text(8, 24), roll.text(12, 32), roll.text(4, 14),
                     roll.between(1, 99'999)};
    next.lines.resize(roll.between(least_lines, most_lines));
    for (line& item : next.lines) {
      item = {roll.text(8, 12), roll.text(10, 48), roll.between(1, 20), roll.real()};
    }
    next.labels = {roll.text(3, 10), roll.text(3, 10), roll.text(3, 10)};
  }
  return all;
}

std::vector<samples> make_samples() {
  dice roll;
  samples values(array_bytes / sizeof(double));
  for (double& next : values) next = roll.real();
  return {values};
}

}  // namespace weft::benchmark
