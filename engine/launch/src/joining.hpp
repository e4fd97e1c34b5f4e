// A join is two or four rounds, in each of which every rank tells all the others one thing through
// the launcher, or else why it has failed:
//
//   1. a fresh secret, and the name of its ring      then it dials the rings of the lower ranks
//   2. whether it reached them all                   if every rank did, that is the end
//   3. its address on the chosen transport           then it dials those that it had not reached
//   4. that it has
//
// Trying a ring is the only sure test of sharing one, whatever containers and namespaces there are.
// And a job on one host neither opens a port nor loads libfabric.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weft/job.hpp>

#include "blocking_task.hpp"
#include "mesh.hpp"
#include "pmix.hpp"

namespace weft::detail {

class joining final : public std::enable_shared_from_this<joining>, mesh::observer {
 public:
  explicit joining(join_operation& join);

  void begin() noexcept;
  /// Nothing more is heard of it.
  void stop();

 private:
  using step = void (joining::*)(const pmix::gathered& round);

  void start();
  void check_options();
  void offer_ring();
  void dial_rings(const pmix::gathered& round);
  void tell_of_dialling(std::vector<mesh::destination> failed);
  void choose_transport(const pmix::gathered& round);
  void offer_transport(bool named);
  void dial_transport(const pmix::gathered& round);
  void await_higher_ranks(const pmix::gathered& round);

  void on_dialled(std::vector<mesh::destination> failed) override;
  void on_higher_rank_connected() override;
  void on_rank_lost(std::error_code why) override { end(why); }
  void on_timeout();

  template <class Work, class Then>
  void off_the_loop(Work work, Then then);
  template <class Action>
  void attempt(Action action);
  template <class Action>
  void or_end(Action action) noexcept;
  void exchange(const std::string& text, step next);
  void on_exchanged(pmix::gathered round, step next);
  void end(std::error_code error);

  join_operation* join_;  // Null once it has ended.
  const engine_ref engine_;
  const join_options chosen_;
  const std::shared_ptr<mesh> mesh_;
  std::optional<blocking_task> task_;
  asio::cancellation_signal stop_timing_;

  std::string scheme_;  // Of the chosen transport, and where it listens.
  std::string host_;
  std::string secret_;
  std::vector<mesh::destination> distant_;
  std::error_code own_failure_;  // Which the next round tells.
  bool rings_tried_ = false;
  bool all_have_dialled_ = false;
};

}  // namespace weft::detail
