#include "reliable/fragment_supply.hpp"

#include <doctest/doctest.h>

namespace weft::transport {
namespace {

using memory::fragment;
using memory::fragment_class;

struct two_suppliers : memory::registrar {
  two_suppliers() = default;
  two_suppliers(const two_suppliers&) = delete;
  two_suppliers& operator=(const two_suppliers&) = delete;
  virtual ~two_suppliers() = default;

  memory::registration register_memory(std::span<const std::byte> /*bytes*/,
                                       memory::access /*wanted*/,
                                       std::error_code& /*error*/) override {
    return {};
  }

  memory::fragment_pools pools{8192, {2048, 8192, 1}, *this};
  int turns = 0;
  fragment_supply first{pools, 1 << 20, [] {}};
  fragment_supply second{pools, 1 << 20, [this] { ++turns; }};
};

TEST_CASE_FIXTURE(two_suppliers, "a max fragment serves when eager is exhausted, and then none") {
  fragment* small = first.take_packet(10);
  fragment* stand_in = first.take_packet(10);
  CHECK(small->kind == fragment_class::eager);
  CHECK(stand_in->kind == fragment_class::max);
  CHECK(second.take_packet(10) == nullptr);

  first.give_back(*stand_in);
  CHECK(turns == 1);
  CHECK(pools.max.in_use() == 0);
  CHECK(pools.eager.in_use() == 1);
  CHECK(first.take_packet(10) == nullptr);  // The second is ahead of it in line.
  CHECK(second.take_packet(10) == stand_in);
}

TEST_CASE_FIXTURE(two_suppliers,
                  "each peer has a fragment for control frames when the pools are empty") {
  while (first.take_packet(10) != nullptr) {
  }
  CHECK(first.take_from_reserve() != nullptr);
  CHECK(second.take_from_reserve() != nullptr);
  CHECK(second.take_from_reserve() == nullptr);
}

TEST_CASE_FIXTURE(two_suppliers,
                  "a user fragment describes the caller's memory, and is waited for") {
  const std::array<std::byte, 100> data{};
  fragment* taken = first.take_user(data);
  CHECK(taken->bytes().data() == data.data());
  CHECK(second.take_user(data) == nullptr);
  first.give_back(*taken);
  CHECK(turns == 1);
}

}  // namespace
}  // namespace weft::transport
