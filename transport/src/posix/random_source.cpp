#include <bit>
#include <cstring>
#include <stdexcept>

#include <sodium.h>

#include <weft/transport/random_source.hpp>

namespace weft::transport {

random_source::random_source() {
  static_assert(sizeof key_ == crypto_shorthash_KEYBYTES);
  if (sodium_init() < 0) throw std::runtime_error{"weft: libsodium failed to initialise"};
  randombytes_buf(key_.data(), key_.size());
}

random_source::random_source(std::uint64_t seed) noexcept {
  std::memcpy(key_.data(), &seed, sizeof seed);
}

std::uint64_t random_source::next() noexcept {
  const auto input = std::bit_cast<std::array<unsigned char, sizeof counter_>>(counter_++);
  std::array<unsigned char, crypto_shorthash_BYTES> output{};
  crypto_shorthash(output.data(), input.data(), input.size(), key_.data());
  return std::bit_cast<std::uint64_t>(output);
}

}  // namespace weft::transport
