// Queues that have descriptors of their own and no wait set, as on verbs. The TCP provider's own
// `fi_trywait` does nothing in libfabric 1.17, so each such queue gets a hidden wait set.
#pragma once

#include <rdma/fi_eq.h>

#include "demands.hpp"

namespace weft::strict {

[[nodiscard]] fid_wait* open_hidden_set(fid_fabric& fabric);
/// From now on `queue` gives out the descriptor of `hidden`, and closes it.
void wait_through(fid& queue, fid_wait* hidden);
/// `fi_trywait` for such queues.
int try_wait(fid_fabric* fabric, fid** queues, int count);

/// Calls `open` with attributes, if the way of waiting that they ask for is offered.
template <class Attributes, class Queue, class Open>
int open_waitable(fid_fabric& fabric, Attributes attributes, Queue** out, Open open) {
  if (!demands::get().no_wait_set || attributes.wait_obj != FI_WAIT_FD) return open(&attributes);
  attributes.wait_obj = FI_WAIT_SET;
  attributes.wait_set = open_hidden_set(fabric);
  const int result = open(&attributes);
  require(result == 0, "the TCP provider must open a queue");
  wait_through((*out)->fid, attributes.wait_set);
  return result;
}

}  // namespace weft::strict
