#include <new>

#include <weft/dump.hpp>

#include "pack_support.hpp"
#include "sample_types.hpp"
#include "watched_heap.hpp"

namespace weft::sample {

struct registered_late {};

/// Its destructor takes away its moves, so assigning it allocates.
struct copy_only {
  ~copy_only() = default;
  std::string text;
};

}  // namespace weft::sample

template <>
struct weft::pack_traits<weft::sample::registered_late> {
  static constexpr std::string_view name = "a name too long to lie inside a string";
  static constexpr std::uint32_t id = 500;
};

namespace weft::sample {
namespace {

/// Whether `action` ends within `allowed` allocations. If not, it must throw `bad_alloc`.
bool ends_within(std::size_t allowed, auto action) {
  watched_heap.allowed = allowed;
  watched_heap.refused = false;
  bool ended = true;
  try {
    action();
  } catch (const std::bad_alloc&) {
    ended = false;
  }
  watched_heap.allowed = SIZE_MAX;
  CHECK(ended != watched_heap.refused);
  return ended;
}

/// Runs `action` on copies of `start`, failing the first allocation, then the second, and so on.
/// After each failure `check` sees the state, and a second try must end as an unhindered one does.
template <class State>
void fail_each_allocation(const State& start, auto action, auto check) {
  State expected = start;
  action(expected);
  std::size_t allowed = 0;
  for (bool ended = false; !ended; ++allowed) {
    CAPTURE(allowed);
    const std::size_t live = watched_heap.live_bytes;
    {
      State state = start;
      ended = ends_within(allowed, [&] { action(state); });
      if (!ended) {
        check(state);
        action(state);
      }
      CHECK((state == expected));
    }
    CHECK(watched_heap.live_bytes == live);
  }
  CHECK(allowed > 1);
}

template <class State>
void check_all_or_none(const State& start, auto action) {
  fail_each_allocation(start, action, [&](const State& state) { CHECK((state == start)); });
}

std::string long_text(char letter) {
  std::string text(200, letter);
  return text;
}

sequences full_sequences() {
  return {.text = long_text('a'),
          .blob = byte_vector(300),
          .numbers = std::vector<std::int32_t>(5000, 7),
          .bits = std::vector<bool>(100, true),
          .empties = std::vector<nothing>(3),
          .names = {long_text('b'), long_text('c')},
          .note = long_text('d'),
          .choice = long_text('e')};
}

rebuilt full_rebuilt() {
  return {.table = {{long_text('f'), {1.5}}, {long_text('g'), {2.5, 3.5}}},
          .shares = {percent{1}, percent{2}},
          .inner = described(point{1, 2}, long_text('h')),
          .anything = value{full_sequences()}};
}

/// Unpacks `sent` in each way. A failure must keep the position, and leave a target that packs.
template <class T>
void check_unpacking(pack_mode mode, const T& sent) {
  const pack_buffer source = packed(mode, sent);
  const std::size_t left = source.bytes_left();
  struct progress {
    pack_buffer buffer;
    pack_reader reader;
    T target;
    bool operator==(const progress& other) const {
      return buffer.bytes_left() == other.buffer.bytes_left() &&
             reader.bytes_left() == other.reader.bytes_left() &&
             described(target) == described(other.target);
    }
  };
  const progress start{source, pack_reader{source.bytes()}, T()};
  const auto unmoved = [&](const progress& state) {
    CHECK(state.buffer.bytes_left() == left);
    CHECK(state.reader.bytes_left() == left);
    CHECK_NOTHROW(described(state.target));
  };
  fail_each_allocation(
      start, [](progress& state) { std::ignore = state.buffer.unpack(state.target); }, unmoved);
  fail_each_allocation(
      start, [](progress& state) { std::ignore = state.reader.unpack(state.target); }, unmoved);
  fail_each_allocation(
      start,
      [](progress& state) {
        std::error_code error;
        (void)state.reader.template unpack_last_as<T>(error);
      },
      unmoved);
}

// First, so that nothing has used the registry or the error category yet.
TEST_CASE("errors, comparisons and arithmetic need no memory") {
  const byte_vector named = with_header(pack_mode::described, from_hex("27 63 01 01"));
  value number{1};
  const value other{2};
  std::error_code mismatch;
  bool sound = false;
  CHECK(ends_within(0, [&] {
    mismatch = error_as<int>(named);
    item_info next;
    sound = mismatch == pack_errc::wrong_type && !pack_reader{named}.peek(next) &&
            !number.add(other) && other < number && pack_buffer{}.bytes().size() == 8;
  }));
  CHECK(sound);
}

TEST_CASE("a registration that runs out of memory can be tried again") {
  std::error_code error;
  std::size_t allowed = 0;
  while (!ends_within(allowed, [&] { error = register_type<registered_late>(); })) ++allowed;
  CHECK(allowed > 0);
  CHECK(error == no_error);
  CHECK(to_string(value{registered_late{}}) == "a name too long to lie inside a string#500(())");
}

TEST_CASE("a pack that runs out of memory appends nothing") {
  const sequences first = full_sequences();
  const rebuilt second = full_rebuilt();
  for (const pack_mode mode : both_modes) {
    for (const pack_buffer& start : {pack_buffer{mode}, packed(mode, 1, "text")}) {
      check_all_or_none(start, [&](pack_buffer& buffer) { buffer.pack(first, buffer, second); });
      check_all_or_none(start, [&](pack_buffer& buffer) { buffer = second.inner; });
    }
  }
}

TEST_CASE("an unpack that runs out of memory can be tried again") {
  using choice = std::variant<int, sequences>;
  for (const pack_mode mode : both_modes) {
    check_unpacking(mode, full_sequences());
    check_unpacking(mode, full_rebuilt());
    check_unpacking(mode, tree{{tree{{tree{}}}, tree{}}});
    check_unpacking(mode, choice{full_sequences()});
    check_unpacking(mode, std::pair{value{}, copy_only{long_text('i')}});
  }
}

TEST_CASE("values and printing change nothing when they run out of memory") {
  const rebuilt source = full_rebuilt();
  const value whole{source};
  const pack_buffer buffer = described(1, source, point{});
  const std::error_code mismatch = error_as<point>(buffer.bytes());
  check_all_or_none(value{1}, [&](value& made) { made = value{source}; });
  check_all_or_none(value{1}, [&](value& made) { made = whole; });
  check_all_or_none(value{1}, [&](value& made) { made = std::move(whole.parts()[1].parts()[0]); });
  check_all_or_none(rebuilt{}, [&](rebuilt& made) { std::ignore = whole.get(made); });
  const std::string before = "before\n";
  check_all_or_none(before, [&](std::string& text) { text = to_string(whole); });
  check_all_or_none(before, [&](std::string& text) { text = mismatch.message(); });
  check_all_or_none(before, [&](std::string& text) { std::ignore = dump(buffer.bytes(), text); });
}

}  // namespace
}  // namespace weft::sample
