// The strict provider is of use only if it catches what it claims to. These call it directly.
#include <sys/mman.h>

#include <array>
#include <cstring>

#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include "child.hpp"
#include "links/fabric/provider.hpp"
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

using namespace transport::fabric;

/// An endpoint that talks to itself.
struct rig {
  rig() {
    info->caps |= FI_RMA | FI_WRITE | FI_REMOTE_WRITE;
    must(fi_domain(fabric.get(), info.get(), &domain, nullptr), "fi_domain");
    fi_cq_attr of_queue{.format = FI_CQ_FORMAT_MSG};
    must(fi_cq_open(domain, &of_queue, &queue, nullptr), "fi_cq_open");
    fi_av_attr of_names{.type = FI_AV_TABLE};
    must(fi_av_open(domain, &of_names, &names, nullptr), "fi_av_open");
    must(fi_endpoint(domain, info.get(), &end, nullptr), "fi_endpoint");
    must(fi_ep_bind(end, &names->fid, 0), "fi_ep_bind");
    must(fi_ep_bind(end, &queue->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    must(fi_enable(end), "fi_enable");
    transport::socket_address name;
    std::size_t size = transport::socket_address::capacity;
    must(fi_getname(&end->fid, name.data(), &size), "fi_getname");
    expect(fi_av_insert(names, name.data(), 1, &self, 0, nullptr) == 1);
  }

  fid_mr* open_region(const void* first, std::size_t size, std::uint64_t rights = all_rights,
                      std::uint64_t key = requested_key) const {
    fid_mr* region = nullptr;
    must(fi_mr_reg(domain, first, size, rights, 0, key, 0, &region, nullptr), "fi_mr_reg");
    return region;
  }
  [[nodiscard]] fid_mr* whole() const { return open_region(data.data(), data.size()); }
  [[nodiscard]] fid_mr* bound() const {
    fid_mr* region = whole();
    must(fi_mr_bind(region, &end->fid, 0), "fi_mr_bind");
    must(fi_mr_enable(region), "fi_mr_enable");
    return region;
  }

  void receive(fid_mr* region) {
    must(fi_recv(end, &data[4096], 4096, descriptor(region), FI_ADDR_UNSPEC, &receiving),
         "fi_recv");
  }
  void send(fid_mr* region, std::size_t size = 100) {
    while (fi_send(end, data.data(), size, descriptor(region), self, &sending) == -FI_EAGAIN) {
      fi_cq_read(queue, nullptr, 0);
    }
  }
  void write(std::uint64_t address, std::uint64_t key) {
    fi_write(end, data.data(), 100, nullptr, self, address, key, &sending);
  }
  void await(int completions) const {
    for (fi_cq_msg_entry entry{}; completions > 0;) {
      const ssize_t count = fi_cq_read(queue, &entry, 1);
      expect(count == 1 || count == -FI_EAGAIN);
      if (count == 1) --completions;
    }
  }
  static void* descriptor(fid_mr* region) {
    return region != nullptr ? fi_mr_desc(region) : nullptr;
  }

  static constexpr std::uint64_t all_rights = FI_SEND | FI_RECV | FI_WRITE | FI_REMOTE_WRITE;
  static constexpr std::uint64_t requested_key = 7;

  owned_info info = describe_provider("strict");
  owned<fid_fabric> fabric = open_fabric(*info);
  fid_domain* domain = nullptr;
  fid_cq* queue = nullptr;
  fid_av* names = nullptr;
  fid_ep* end = nullptr;
  fi_addr_t self = FI_ADDR_NOTAVAIL;
  std::array<std::byte, 16 * kib> data{};
  fi_context2 sending{};
  fi_context2 receiving{};
};

// The process ends without closing anything, so that only `act` can break a rule.
child_result run_on_rig(const std::string& modes, void (*act)(rig&)) {
  return run_demanding("rdm," + modes, [act] {
    rig fresh;
    act(fresh);
    std::_Exit(0);
  });
}

void check_caught(const std::string& modes, const std::string& rule, void (*violate)(rig&)) {
  const child_result result = run_on_rig(modes, violate);
  INFO(rule, ", but it said: ", result.complaints);
  CHECK(result.aborted);
  CHECK(result.complaints.contains(rule));
}

TEST_SUITE_BEGIN("forking");

TEST_CASE("the strict provider lets a careful caller be") {
  const auto result = run_on_rig("local,allocated,prov_key,endpoint,key32,context2", [](rig& on) {
    fid_mr* region = on.bound();
    on.data[99] = std::byte{42};
    on.receive(region);
    on.send(region);
    on.await(2);
    expect(on.data[4096 + 99] == std::byte{42} && fi_mr_key(region) != rig::requested_key);
    must(fi_close(&region->fid), "fi_close");
    must(fi_close(&on.end->fid), "fi_close");
  });
  CHECK(result.complaints == "");
  CHECK(result.succeeded);
}

TEST_CASE("the strict provider hides from a caller who does not accept its modes") {
  const auto is_found = [] {
    const owned_info hints = copy_info(nullptr);
    hints->fabric_attr->prov_name = strdup("strict");
    hints->ep_attr->type = FI_EP_MSG;
    fi_info* found = nullptr;
    expect(library::get().getinfo(api_version, nullptr, nullptr, 0, hints.get(), &found) == 0);
  };
  CHECK(run_demanding("", is_found).succeeded);
  for (const std::string mode :
       {"local", "virt_addr", "allocated", "prov_key", "endpoint", "context2", "rx_cq_data"}) {
    CAPTURE(mode);
    CHECK_FALSE(run_demanding(mode, is_found).succeeded);
  }
}

TEST_CASE("the strict provider catches a bad descriptor") {
  check_caught("local", "descriptor of an open region", [](rig& on) { on.send(nullptr); });
  check_caught("local", "must cover its buffer",
               [](rig& on) { on.send(on.open_region(on.data.data(), 99)); });
  check_caught("local", "must allow the operation",
               [](rig& on) { on.send(on.open_region(on.data.data(), 100, FI_RECV)); });
  check_caught("local", "must stay open", [](rig& on) {
    fid_mr* region = on.whole();
    on.receive(region);
    fi_close(&region->fid);
  });
}

TEST_CASE("the strict provider catches a bad region, key or address") {
  check_caught("allocated", "must be mapped", [](rig& on) {
    void* gone = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(gone, 4096);
    on.open_region(gone, 4096);
  });
  check_caught("key32", "fit in 32 bits",
               [](rig& on) { on.open_region(on.data.data(), 1, FI_SEND, 1ULL << 32U); });
  check_caught("prov_key", "the provider's key", [](rig& on) {
    static_cast<void>(on.whole());
    on.write(0, rig::requested_key);
  });
  check_caught("virt_addr", "inside its target",
               [](rig& on) { on.write(0, fi_mr_key(on.whole())); });
}

TEST_CASE("the strict provider catches a region that is not bound, or is left bound") {
  check_caught("local,endpoint", "bound to the endpoint", [](rig& on) { on.send(on.whole()); });
  check_caught("local,endpoint", "and enabled", [](rig& on) {
    fid_mr* region = on.whole();
    fi_mr_bind(region, &on.end->fid, 0);
    on.send(region);
  });
  check_caught("endpoint", "closed before its endpoint", [](rig& on) {
    static_cast<void>(on.bound());
    fi_close(&on.end->fid);
  });
}

TEST_CASE("the strict provider catches meddling with a posted operation") {
  check_caught("context2", "of its own", [](rig& on) {
    on.receive(nullptr);
    on.receive(nullptr);
  });
  check_caught("context2", "until the completion", [](rig& on) {
    on.send(nullptr);
    on.sending.internal[7] = nullptr;
    on.await(1);
  });
  check_caught("", "must not change", [](rig& on) {
    on.send(nullptr);
    on.data[0] = std::byte{1};
    on.await(1);
  });
  check_caught("", "must stay in its vector", [](rig& on) {
    on.send(nullptr);
    fi_av_remove(on.names, &on.self, 1, 0);
  });
}

TEST_CASE("the strict provider catches the use of what it did not offer") {
  check_caught("small", "max_msg_size", [](rig& on) { on.send(nullptr, (8 * kib) + 1); });
  check_caught("", "inject_size", [](rig& on) { fi_inject(on.end, on.data.data(), 65, on.self); });
  check_caught("no_rma", "needs FI_RMA", [](rig& on) { on.write(0, 0); });
  check_caught("unordered", "that it may pass", [](rig& on) { on.write(0, 0); });
  check_caught("rx_cq_data", "not modelled", [](rig& on) {
    fi_writedata(on.end, on.data.data(), 1, nullptr, 1, on.self, 0, 0, &on.sending);
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace weft::test
