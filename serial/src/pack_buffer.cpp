#include <algorithm>
#include <array>

#include <weft/pack_buffer.hpp>
#include <weft/serial/record.hpp>

namespace weft {
namespace {

constexpr std::size_t first_allocation_bytes = 128;

}  // namespace

pack_buffer::pack_buffer(const pack_buffer& other)
    : storage_{other.bytes().begin(), other.bytes().end()},
      used_{other.used_},
      unpacked_{other.unpacked_},
      mode_{other.mode_} {}

pack_buffer& pack_buffer::operator=(const pack_buffer& other) {
  if (this != &other) *this = pack_buffer{other};
  return *this;
}

pack_buffer& pack_buffer::operator=(pack_buffer&& other) noexcept {
  storage_ = std::exchange(other.storage_, {});
  used_ = std::exchange(other.used_, serial::header_bytes);
  unpacked_ = std::exchange(other.unpacked_, serial::header_bytes);
  mode_ = other.mode_;
  return *this;
}

std::error_code pack_buffer::load(std::vector<std::byte>&& bytes) noexcept {
  if (const serial::status bad = serial::check_header(bytes)) return serial::error_of(bad);
  storage_ = std::move(bytes);
  mode_ = serial::mode_of(storage_);
  used_ = storage_.size();
  rewind();
  return {};
}

std::vector<std::byte> pack_buffer::unload() {
  if (storage_.empty()) start();
  storage_.resize(used_);
  std::vector<std::byte> all = std::exchange(storage_, {});
  clear();
  return all;
}

bool operator==(const pack_buffer& left, const pack_buffer& right) noexcept {
  return std::ranges::equal(left.bytes(), right.bytes());
}

const std::byte* pack_buffer::empty_header(pack_mode mode) noexcept {
  const auto make = [](pack_mode of) {
    return serial::encoded(serial::header_word(of, serial::header_bytes));
  };
  static const std::array headers{make(pack_mode::described), make(pack_mode::compact)};
  return headers[static_cast<std::size_t>(mode)].data();
}

void pack_buffer::start() {
  if (storage_.capacity() < serial::header_bytes) storage_.reserve(first_allocation_bytes);
  storage_.resize(std::min(storage_.capacity(), first_allocation_bytes));
  write_header();
}

}  // namespace weft
