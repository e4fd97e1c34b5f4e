#include "waiting.hpp"

#include <span>

#include <rdma/fi_errno.h>

#include "interpose.hpp"

namespace weft::strict {
namespace {

// weft gives its queues no context, which leaves the field free.
fid_wait* hidden_set_of(const fid* queue) { return static_cast<fid_wait*>(queue->context); }

}  // namespace

fid_wait* open_hidden_set(fid_fabric& fabric) {
  fi_wait_attr attributes{.wait_obj = FI_WAIT_FD, .flags = 0};
  fid_wait* opened = nullptr;
  require(inner(fabric.ops).wait_open(&fabric, &attributes, &opened) == 0,
          "the TCP provider must open a wait set");
  return opened;
}

void wait_through(fid& queue, fid_wait* hidden) {
  require(queue.context == nullptr, "a queue with a context is not modelled");
  queue.context = hidden;
  interpose(queue.ops, [](fi_ops& table) {
    table.control = [](fid* self, int command, void* argument) {
      return fi_control(&hidden_set_of(self)->fid, command, argument);
    };
    table.close = [](fid* self) {
      fid_wait* set = hidden_set_of(self);
      const int result = inner(self->ops).close(self);
      return result != 0 ? result : fi_close(&set->fid);
    };
  });
}

int try_wait(fid_fabric* /*fabric*/, fid** queues, int count) {
  for (const fid* queue : std::span{queues, static_cast<std::size_t>(count)}) {
    require(hidden_set_of(queue) != nullptr, "fi_trywait needs a queue with FI_WAIT_FD");
    if (fi_wait(hidden_set_of(queue), 0) == 0) return -FI_EAGAIN;
  }
  return 0;
}

}  // namespace weft::strict
