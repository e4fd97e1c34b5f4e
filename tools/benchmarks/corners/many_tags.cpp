// A small ping-pong in which each message has to be matched among many, in no order.
#include <memory>
#include <random>
#include <utility>

#include <asio/use_awaitable.hpp>

#include "cases.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

constexpr std::uint64_t many_tags = 100'000;
constexpr std::uint64_t question_tag = many_tags;
constexpr std::uint64_t answer_tag = many_tags + 1;

// One side of a ping-pong on a channel of its own, which keeps `count` tags in use.
class tag_table {
 public:
  tag_table(std::size_t channel, std::uint64_t count) : channel_{channel}, pick_{0, count - 1} {}

  // The follower has a receive posted for each tag.
  asio::awaitable<void> ask_posted(const side& here, std::uint64_t rounds) {
    join(here);
    for (; rounds > 0; --rounds) {
      co_await other_.async_send(pick_(random_), word(), use_awaitable);
      co_await other_.async_receive(answer_tag, word(), use_awaitable);
    }
    co_await other_.async_send(question_tag, word(), use_awaitable);
  }
  asio::awaitable<void> answer_posted(const side& here, std::uint64_t /*rounds*/) {
    if (join(here)) {
      for (std::uint64_t tag = 0; tag <= pick_.max(); ++tag) post(tag);
    }
    co_await other_.async_receive(question_tag, word(), use_awaitable);
  }

  // The follower has a message waiting for each tag. It is asked for one, and gets another.
  asio::awaitable<void> ask_waiting(const side& here, std::uint64_t rounds) {
    if (join(here)) {
      for (std::uint64_t tag = 0; tag <= pick_.max(); ++tag) {
        co_await other_.async_send(tag, word(), use_awaitable);
      }
    }
    for (; rounds > 0; --rounds) {
      const std::uint64_t tag = word_ = pick_(random_);
      co_await other_.async_send(question_tag, word(), use_awaitable);
      co_await other_.async_receive(answer_tag, word(), use_awaitable);
      co_await other_.async_send(tag, word(), use_awaitable);
    }
  }
  asio::awaitable<void> answer_waiting(const side& here, std::uint64_t rounds) {
    join(here);
    for (; rounds > 0; --rounds) {
      co_await other_.async_receive(question_tag, word(), use_awaitable);
      co_await other_.async_receive(word_, word(), use_awaitable);
      co_await other_.async_send(answer_tag, word(), use_awaitable);
    }
  }

 private:
  // True the first time.
  bool join(const side& here) { return !std::exchange(other_, here.other.channel(channel_)); }
  asio::mutable_buffer word() { return asio::buffer(&word_, sizeof word_); }

  void post(std::uint64_t tag) {
    other_.async_receive(tag, word(), [this](std::error_code error, const receipt& got) {
      if (error) return;
      other_.async_send(answer_tag, word(), [](std::error_code /*seen_by_the_leader*/) {});
      post(got.tag);
    });
  }

  std::size_t channel_;
  peer other_;
  std::uint64_t word_ = 0;
  std::minstd_rand random_{std::random_device{}()};
  std::uniform_int_distribution<std::uint64_t> pick_;
};

}  // namespace

void time_many_tags(const std::string& transport) {
  std::vector<trial> trials;
  for (const auto& [ask, answer] :
       {std::pair{&tag_table::ask_posted, &tag_table::answer_posted},
        std::pair{&tag_table::ask_waiting, &tag_table::answer_waiting}}) {
    for (const std::uint64_t count : {std::uint64_t{1}, many_tags}) {
      const auto table = std::make_shared<tag_table>(trials.size() + 1, count);
      trials.push_back({std::bind_front(ask, table), std::bind_front(answer, table), 2});
    }
  }
  const std::vector<double> seconds = race(transport, trials);
  report_beside("100,000 receives posted, beside one", seconds[1], seconds[0], 2);
  report_beside("100,000 messages waiting, beside one", seconds[3], seconds[2], 2);
}

}  // namespace weft::tool
