// Operations, from their posting to their completion.
#include <utility>

#include <rdma/fi_rma.h>

#include "interpose.hpp"
#include "ledger.hpp"
#include "offer.hpp"
#include "watch.hpp"

namespace weft::strict {
namespace {

std::span<const std::byte> bytes_at(const void* data, std::size_t size) {
  return {static_cast<const std::byte*>(data), size};
}

template <class Start>
ssize_t post(const operation& started, Start start) {
  require(started.right == FI_RECV || started.bytes.size() <= longest_message_bytes(),
          "a message must fit in max_msg_size");
  ledger::get().post(started);
  const ssize_t result = start();
  if (result != 0) ledger::get().finish(started.context);
  return result;
}

ssize_t checked_receive(fid_ep* at, void* data, std::size_t size, void* descriptor, fi_addr_t from,
                        void* context) {
  return post({&at->fid, FI_RECV, bytes_at(data, size), descriptor, FI_ADDR_UNSPEC, context},
              [&] { return inner(at->msg).recv(at, data, size, nullptr, from, context); });
}

ssize_t checked_send(fid_ep* from, const void* data, std::size_t size, void* descriptor,
                     fi_addr_t to, void* context) {
  return post({&from->fid, FI_SEND, bytes_at(data, size), descriptor, to, context},
              [&] { return inner(from->msg).send(from, data, size, nullptr, to, context); });
}

ssize_t checked_inject(fid_ep* from, const void* data, std::size_t size, fi_addr_t to) {
  require(size <= inject_bytes, "an injected message must fit in inject_size");
  return inner(from->msg).inject(from, data, size, to);
}

ssize_t checked_write(fid_ep* from, const void* data, std::size_t size, void* descriptor,
                      fi_addr_t to, std::uint64_t address, std::uint64_t key, void* context) {
  const demands& mode = demands::get();
  require(!mode.no_rma, "a write needs FI_RMA");
  // Only its completion could tell that such a write has landed, and that is not modelled.
  require(!mode.unordered && !mode.no_write_order, "no send can announce a write that it may pass");
  ledger::get().check_target(key, address, size);
  return post({&from->fid, FI_WRITE, bytes_at(data, size), descriptor, to, context}, [&] {
    return inner(from->rma).write(from, data, size, nullptr, to, address, key, context);
  });
}

ssize_t checked_read(fid_cq* queue, void* into, std::size_t most) {
  const ssize_t count = inner(queue->ops).read(queue, into, most);
  if (count <= 0) return count;
  const std::span entries{static_cast<fi_cq_msg_entry*>(into), static_cast<std::size_t>(count)};
  for (const fi_cq_msg_entry& each : entries) ledger::get().finish(each.op_context);
  for (std::size_t at = 1; demands::get().unordered && at < entries.size(); at += 2) {
    std::swap(entries[at - 1], entries[at]);
  }
  return count;
}

ssize_t checked_read_error(fid_cq* queue, fi_cq_err_entry* failure, std::uint64_t flags) {
  const ssize_t count = inner(queue->ops).readerr(queue, failure, flags);
  if (count > 0) ledger::get().finish(failure->op_context);
  return count;
}

}  // namespace

void watch(fid_ep& endpoint, const fid_domain& domain) {
  ledger::get().open_endpoint(&endpoint.fid, &domain.fid);
  interpose(endpoint.fid.ops, [](fi_ops& table) {
    table.bind = [](fid* self, fid* other, std::uint64_t flags) {
      if (other->fclass == FI_CLASS_AV) ledger::get().bind_names(self, other);
      return inner(self->ops).bind(self, other, flags);
    };
    table.close = [](fid* self) {
      ledger::get().close_endpoint(self);
      return inner(self->ops).close(self);
    };
  });
  interpose(endpoint.msg, [](fi_ops_msg& table) {
    table.recv = checked_receive;
    table.send = checked_send;
    table.inject = checked_inject;
    // Under FI_RX_CQ_DATA, those that carry data would consume a receive.
    forbid(table.recvv, table.recvmsg, table.sendv, table.sendmsg, table.senddata,
           table.injectdata);
  });
  if (endpoint.rma == nullptr) return;
  interpose(endpoint.rma, [](fi_ops_rma& table) {
    table.write = checked_write;
    forbid(table.read, table.readv, table.readmsg, table.writev, table.writemsg, table.inject,
           table.writedata, table.injectdata);
  });
}

void watch(fid_cq& queue) {
  interpose(queue.ops, [](fi_ops_cq& table) {
    table.read = checked_read;
    table.readerr = checked_read_error;
    forbid(table.sread, table.sreadfrom);
  });
}

}  // namespace weft::strict
