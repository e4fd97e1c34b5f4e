// libfabric's reliable endpoints, used directly and busy-polled, with no engine on top.
#include <cstring>
#include <new>

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "owned.hpp"
#include "process_pair.hpp"
#include "workload.hpp"

namespace weft::compare::with_fabric {
namespace {

void must(ssize_t result, const char* call) {
  if (result < 0) [[unlikely]] {
    throw std::runtime_error{fmt::format("{}: {}", call, fi_strerror(static_cast<int>(-result)))};
  }
}

template <class Object>
void close_object(Object* object) {
  fi_close(&object->fid);
}

template <class Object>
using fabric_object = owned<Object, close_object<Object>>;

/// Calls one of the functions whose last parameters are the new object and its context.
template <class Object, class... Arguments>
void open(fabric_object<Object>& made, const char* call, auto function, Arguments... arguments) {
  Object* object = nullptr;
  must(function(arguments..., &object, nullptr), call);
  made.reset(object);
}

const char* provider_for(std::string_view transport) {
  if (transport == "shm") return "shm";
  if (transport == "udp") return "udp;ofi_rxd";
  return fi_version() < FI_VERSION(1, 18) ? "net" : "tcp";  // The fast one changed its name.
}

owned<fi_info, fi_freeinfo> find_provider(std::string_view transport) {
  const owned<fi_info, fi_freeinfo> hints{fi_allocinfo()};
  if (!hints) throw std::bad_alloc{};
  hints->caps = FI_MSG;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
  hints->fabric_attr->prov_name = strdup(provider_for(transport));
  if (hints->fabric_attr->prov_name == nullptr) throw std::bad_alloc{};

  const bool local = transport == "shm";
  fi_info* found = nullptr;
  must(fi_getinfo(FI_VERSION(1, 17), local ? nullptr : "127.0.0.1", nullptr, local ? 0 : FI_SOURCE,
                  hints.get(), &found),
       "fi_getinfo");
  return owned<fi_info, fi_freeinfo>{found};
}

class fabric_link {
 public:
  fabric_link(const process_pair& pair, std::string_view transport)
      : info_{find_provider(transport)}, inject_bytes_{info_->tx_attr->inject_size} {
    fi_av_attr address_attributes{};
    fi_cq_attr queue_attributes{.format = FI_CQ_FORMAT_CONTEXT};
    open(fabric_, "fi_fabric", fi_fabric, info_->fabric_attr);
    open(domain_, "fi_domain", fi_domain, fabric_.get(), info_.get());
    open(addresses_, "fi_av_open", fi_av_open, domain_.get(), &address_attributes);
    open(queue_, "fi_cq_open", fi_cq_open, domain_.get(), &queue_attributes);
    open(endpoint_, "fi_endpoint", fi_endpoint, domain_.get(), info_.get());
    must(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "fi_ep_bind");
    must(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    must(fi_enable(endpoint_.get()), "fi_enable");

    std::array<char, 256> name{};
    std::size_t size = name.size();
    must(fi_getname(&endpoint_->fid, name.data(), &size), "fi_getname");
    const std::string theirs = pair.trade({name.data(), size});
    if (fi_av_insert(addresses_.get(), theirs.data(), 1, &other_, 0, nullptr) != 1) {
      throw std::runtime_error{"fi_av_insert refused the other process's address"};
    }
  }

  void send(const std::byte* data, std::size_t size) { send_window(data, size, 1); }
  void receive(std::byte* data, std::size_t size) { receive_window(data, size, 1); }

  void send_window(const std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::byte* message = data + i * size;
      if (size <= inject_bytes_) {
        post([&] { return fi_inject(endpoint_.get(), message, size, other_); });
      } else {
        ++pending_;
        post([&] { return fi_send(endpoint_.get(), message, size, nullptr, other_, nullptr); });
      }
    }
    while (pending_ > 0) poll();
  }

  void receive_window(std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      std::byte* slot = data + i * size;
      ++pending_;
      post([&] { return fi_recv(endpoint_.get(), slot, size, nullptr, FI_ADDR_UNSPEC, nullptr); });
    }
    while (pending_ > 0) poll();
  }

  void poll() {
    // NOLINTNEXTLINE(*-member-init): clearing it on every poll would slow this peer down
    std::array<fi_cq_entry, tool::widest_window> entries;
    const ssize_t count = fi_cq_read(queue_.get(), entries.data(), entries.size());
    if (count == -FI_EAGAIN) return;
    must(count, "fi_cq_read");
    pending_ -= count;
  }

 private:
  void post(auto operation) {
    ssize_t result = 0;
    while ((result = operation()) == -FI_EAGAIN) poll();
    must(result, "starting a transfer");
  }

  owned<fi_info, fi_freeinfo> info_;
  fabric_object<fid_fabric> fabric_;
  fabric_object<fid_domain> domain_;
  fabric_object<fid_av> addresses_;
  fabric_object<fid_cq> queue_;
  fabric_object<fid_ep> endpoint_;
  fi_addr_t other_ = FI_ADDR_UNSPEC;
  std::size_t inject_bytes_;
  ssize_t pending_ = 0;
};

void take_part(const workload& work) {
  const process_pair pair;
  fabric_link link{pair, work.transport};
  run(link, pair.client(), work,
      fmt::format("libfabric {}.{}", FI_MAJOR(fi_version()), FI_MINOR(fi_version())));
  // The client's last message may still need progress to leave.
  const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds{50};
  while (std::chrono::steady_clock::now() < until) link.poll();
  pair.meet();
  pair.join();
}

}  // namespace
}  // namespace weft::compare::with_fabric

int main(int count, char** arguments) {
  return weft::compare::run_program(count, arguments, weft::compare::with_fabric::take_part);
}
