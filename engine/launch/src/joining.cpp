#include "joining.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <asio/bind_cancellation_slot.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>

#include <weft/error.hpp>
#include <weft/info.hpp>
#include <weft/memory/attempt.hpp>
#include <weft/serial/typed_text.hpp>

#include "interfaces.hpp"
#include "join_error.hpp"
#include "launcher.hpp"

namespace weft::detail {
namespace {

// The first character of what a rank says in a round.
constexpr char going_on = '+';
constexpr char giving_up = '!';

constexpr std::size_t secret_digits = 64;
constexpr const char* all_reached = "near";

std::string fresh_secret() {
  std::array<unsigned char, secret_digits / 2> bytes{};
  randombytes_buf(bytes.data(), bytes.size());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

// What a step has thrown, as the error of a join.
template <class Step>
std::error_code failure_of_step(Step step) noexcept try {
  try {
    step();
    return {};
  } catch (const std::system_error& failure) {
    const bool named = failure.code().default_error_condition().category() == join_category();
    return named ? failure.code() : join_error(join_errc::unreachable, failure.what());
  }
} catch (const std::bad_alloc&) {
  return memory::no_memory();
}

// Whether the two ranks may yet meet on another transport.
bool ring_is_out_of_reach(std::error_code why) {
  return why == errc::connection_refused || why == errc::other_user ||
         why == errc::shared_memory_exhausted || why == std::errc::permission_denied;
}

// Loads libfabric, which takes long. True if the transport's addresses have no host and port.
bool prepare_transport(const std::string& scheme) {
  if (scheme == "udp") return false;
  return std::ranges::any_of(info().transports, [&](const transport_info& each) {
    return each.scheme == scheme && each.named;
  });
}

// Only its time limit or a cancel ends it.
class endless_wait : public custom_operation {
 public:
  using custom_operation::custom_operation;
  void begin() final {}

 protected:
  ~endless_wait() = default;
};

}  // namespace

joining::joining(join_operation& join)
    : join_{&join},
      engine_{join.subject<engine_ref>()},
      chosen_{std::move(join.chosen)},
      mesh_{std::make_shared<mesh>(engine_, static_cast<mesh::observer&>(*this))} {}

template <class Action>
void joining::or_end(Action action) noexcept {
  const std::error_code error = failure_of_step(action);
  if (error && join_ != nullptr) end(error);
}

// `then` gets what `work` returns, on the engine's executor. If either throws, the join ends.
template <class Work, class Then>
void joining::off_the_loop(Work work, Then then) {
  const auto sequel = [waiting = weak_from_this(), then](auto result, std::error_code error) {
    const auto self = waiting.lock();
    if (!self || self->join_ == nullptr) return;
    self->or_end([&] { error ? self->end(error) : then(std::move(result)); });
  };
  task_.emplace(engine_, [work, sequel](const std::stop_token& leaving) {
    decltype(work(leaving)) result{};
    const std::error_code error = failure_of_step([&] { result = work(leaving); });
    return [sequel, result = std::move(result), error] { sequel(result, error); };
  });
}

// For what can fail on this rank alone. The others are told, so that they need not time out.
template <class Action>
void joining::attempt(Action action) {
  if (const std::error_code error = failure_of_step(action)) own_failure_ = error;
}

void joining::begin() noexcept {
  or_end([this] { start(); });
}

void joining::start() {
  attempt([this] { check_options(); });
  if (!has_launcher()) {
    mesh_->place(0, 1);
    return end(own_failure_);
  }
  launcher_turn::take();
  // Even a senseless timeout leaves time to tell the others.
  const auto timeout = chosen_.timeout.count() > 0 ? chosen_.timeout : join_options{}.timeout;
  const auto on_ended = [waiting = weak_from_this()](std::error_code /*aborted*/) {
    const auto self = waiting.lock();
    if (self && self->join_ != nullptr) self->on_timeout();
  };
  async_start<endless_wait>(
      engine_, weft::timeout(timeout, asio::bind_cancellation_slot(stop_timing_.slot(), on_ended)));
  if (join_ == nullptr) return stop();  // It was cancelled from another thread.
  offer_ring();
}

// Even what a job on one host does not use, so that a mistake shows on the first small run.
void joining::check_options() {
  if (chosen_.timeout <= std::chrono::nanoseconds::zero()) {
    throw std::system_error{
        join_error(join_errc::bad_option, "the join's timeout is not positive")};
  }
  std::string& scheme = scheme_;
  scheme = serial::lower_case(serial::trimmed(chosen_.transport));
  if (scheme.ends_with("://")) scheme.resize(scheme.size() - 3);
  constexpr std::string_view provider = "ofi+";
  if (scheme != "tcp" && scheme != "udp" && scheme != "shm" &&
      (!scheme.starts_with(provider) || scheme == provider)) {
    throw std::system_error{join_error(
        join_errc::bad_option, fmt::format("the transport {} is not tcp, udp, shm or ofi+PROVIDER",
                                           serial::in_quotes(chosen_.transport)))};
  }
  if (scheme == "shm" && !chosen_.use_ring) {
    throw std::system_error{
        join_error(join_errc::bad_option, "the transport shm is the ring, which is turned off")};
  }
  if (serial::trimmed(chosen_.interface).empty()) return;
  host_ = named_address(chosen_.interface, local_addresses()).to_string();
}

void joining::offer_ring() {
  secret_ = fresh_secret();
  std::string ring;
  attempt([&] {
    if (own_failure_ || !chosen_.use_ring) return;
    ring = mesh_->listen("shm://", secret_);
  });
  exchange(secret_ + ring, &joining::dial_rings);
}

void joining::dial_rings(const pmix::gathered& round) {
  attempt([&] { mesh_->place(round.own_rank, round.texts.size()); });
  if (own_failure_) return on_dialled({});
  std::vector<mesh::destination> rings;
  for (std::size_t rank = 0; rank < round.own_rank; ++rank) {
    const std::string secret = round.texts[rank].substr(0, secret_digits);
    const std::string ring = round.texts[rank].substr(secret.size());
    (chosen_.use_ring && !ring.empty() ? rings : distant_).push_back({rank, ring, secret});
  }
  mesh_->dial(std::move(rings));
}

void joining::on_dialled(std::vector<mesh::destination> failed) {
  or_end([&] { tell_of_dialling(std::move(failed)); });
}

void joining::tell_of_dialling(std::vector<mesh::destination> failed) {
  const bool were_rings = !std::exchange(rings_tried_, true);
  for (mesh::destination& each : failed) {
    if (were_rings && ring_is_out_of_reach(each.error) && scheme_ != "shm") {
      distant_.push_back(std::move(each));
    } else if (!own_failure_) {
      own_failure_ = join_error(join_errc::unreachable,
                                fmt::format("rank {} cannot be reached at {}: {}", each.rank,
                                            serial::in_quotes(each.address), each.error.message()));
    }
  }
  if (!were_rings) return exchange({}, &joining::await_higher_ranks);
  exchange(distant_.empty() ? all_reached : "", &joining::choose_transport);
}

void joining::choose_transport(const pmix::gathered& round) {
  if (std::ranges::count(round.texts, all_reached) == std::ssize(round.texts)) {
    return await_higher_ranks(round);
  }
  off_the_loop([scheme = scheme_](const auto&) { return prepare_transport(scheme); },
               [this](bool named) { offer_transport(named); });
}

void joining::offer_transport(bool named) {
  std::string bound;
  attempt([&] {
    if (!named && host_.empty())
      host_ = default_address(default_route_interface(), local_addresses()).to_string();
    const std::string place = named ? "" : host_.contains(':') ? '[' + host_ + "]:0" : host_ + ":0";
    bound = mesh_->listen(scheme_ + "://" + place, secret_);
  });
  exchange(bound, &joining::dial_transport);
}

void joining::dial_transport(const pmix::gathered& round) {
  std::ranges::sort(distant_, {}, &mesh::destination::rank);
  for (mesh::destination& each : distant_) each.address = round.texts[each.rank];
  mesh_->dial(std::move(distant_));
}

void joining::await_higher_ranks(const pmix::gathered& /*round*/) {
  all_have_dialled_ = true;
  launcher_turn::give_back();
  on_higher_rank_connected();
}

void joining::on_higher_rank_connected() {
  if (all_have_dialled_ && mesh_->complete()) end({});
}

void joining::exchange(const std::string& text, step next) {
  const std::string said = own_failure_ ? giving_up + own_failure_.message() : going_on + text;
  off_the_loop([said](const std::stop_token& leaving) { return pmix::all_gather(said, leaving); },
               [this, next](pmix::gathered round) { on_exchanged(std::move(round), next); });
}

void joining::on_exchanged(pmix::gathered round, step next) {
  for (std::size_t rank = 0; rank < round.texts.size(); ++rank) {
    std::string& text = round.texts[rank];
    const bool goes_on = text.starts_with(going_on);
    text.erase(0, 1);
    if (goes_on) continue;
    launcher_turn::give_back();  // Every rank ends with this round.
    std::ranges::replace_if(text, [](char each) { return each < ' ' || each > '~'; }, '?');
    return end(
        join_error(join_errc::rank_failed, fmt::format("rank {} failed to join: {}", rank, text)));
  }
  (this->*next)(round);
}

void joining::on_timeout() {
  or_end([this] {
    end(join_error(
        join_errc::timed_out,
        fmt::format("the job was not whole after {:g} s: some rank has died, is stuck, or "
                    "has not called weft::async_join",
                    std::chrono::duration<double>{chosen_.timeout}.count())));
  });
}

void joining::end(std::error_code error) {
  join_operation& ended = *join_;
  if (own_failure_) error = own_failure_;
  if (!error) error = memory::attempt([&] { ended.joined = mesh_->result(); });
  stop();
  ended.complete(error);
}

void joining::stop() {
  join_ = nullptr;
  stop_timing_.emit(asio::cancellation_type::terminal);
  task_.reset();
  mesh_->stop();
}

}  // namespace weft::detail
