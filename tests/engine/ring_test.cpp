// What only the same-host ring can get wrong.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

const bool on_the_ring = transport_under_test() == "shm";

struct ring_usage {
  std::vector<std::span<std::byte>> mappings;
  std::size_t resident_bytes = 0;
};

ring_usage rings_of_this_process() {
  ring_usage usage;
  std::ifstream maps{"/proc/self/smaps"};
  bool in_ring = false;
  for (std::string line; std::getline(maps, line);) {
    if (line.contains("weft-ring")) {
      const std::size_t first = std::stoull(line, nullptr, 16);
      const std::size_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
      usage.mappings.emplace_back(std::bit_cast<std::byte*>(first), end - first);
      in_ring = true;
    } else if (line.starts_with("Rss:") && std::exchange(in_ring, false)) {
      usage.resident_bytes += std::stoull(line.substr(4)) * kib;
    }
  }
  return usage;
}

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

// From now on `call` fails with `error` in this process.
void deny(unsigned call, unsigned error) {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

struct beside_a_healthy_peer : loop {
  void check_healthy() {
    send(healthy, 1, "well");
    CHECK(next_text(healthy) == "well");
  }

  remote echoing{remote::echo, options{}};
  engine local{io.get_executor(), impatient()};
  peer healthy = finish(connect(local, echoing.address()))->connected;
};

TEST_SUITE("ring" * doctest::skip(!on_the_ring)) {
  TEST_CASE_FIXTURE(beside_a_healthy_peer, "a flooder killed fifty times leaves nothing behind") {
    const auto flood = [](remote::stage& on) {
      for (std::uint64_t tag = 0;; ++tag)
        on.finish(send(on.other, tag, pattern(tag * 997 % (90 * kib), tag)));
    };
    const std::string name = fresh_address();
    const auto descriptors = entries_in("/proc/self/fd");
    const auto mappings = rings_of_this_process().mappings.size();
    for (std::uint64_t life = 0; life < 50; ++life) {
      remote flooder{flood, impatient(), name};
      const peer doomed = finish(connect(local, name))->connected;
      for (std::uint64_t tag = 0;; ++tag) {
        if (tag == life * 3) flooder.kill();
        const pending got = receive(doomed, any_tag);
        if (ended(got) == errc::peer_lost) break;
        REQUIRE((got->owned.tag() == tag && holds(got->owned.bytes(), tag)));
      }
      check_healthy();
    }
    CHECK(entries_in("/proc/self/fd") == descriptors);
    CHECK(rings_of_this_process().mappings.size() == mappings);
  }

  TEST_CASE_FIXTURE(beside_a_healthy_peer, "a peer that scribbles on the ring breaks only itself") {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      CAPTURE(seed);
      remote vandal{[seed, inherited = rings_of_this_process().mappings](remote::stage& on) {
        on.next_text(on.other);
        std::mt19937_64 random{seed};
        for (const std::span<std::byte> each : rings_of_this_process().mappings) {
          if (std::ranges::count(inherited, each.data(), &std::span<std::byte>::data) > 0) continue;
          fill(each, seed);
          for (std::size_t at = 0; seed % 2 == 0 && at < each.size(); at += 64) {
            serial::store(&each[at], 1 + (random() % 56));  // Believable packets.
          }
        }
        on.until([] { return false; });
      }};
      const peer doomed = finish(connect(local, vandal.address()))->connected;
      send(doomed, 1, "go");
      const std::error_code error = ended(wait_closed(doomed));
      CHECK((!error || error == errc::protocol_violation || error == errc::peer_lost));
      check_healthy();
    }
  }

  TEST_CASE("large messages need no right to read another process") {
    const remote confined{[](remote::stage& on) {
      deny(SYS_process_vm_readv, EPERM);
      deny(SYS_process_vm_writev, EPERM);
      expect(prctl(PR_SET_DUMPABLE, 0) == 0);
      remote::echo(on);
    }};
    loop here;
    const engine local{here.io.get_executor()};
    const peer echoing = here.finish(connect(local, confined.address()))->connected;
    const bytes data = pattern(8 * mib, 1);
    send(echoing, 1, data);
    CHECK(std::ranges::equal(here.finish(receive(echoing, 1))->owned.bytes(), data));
  }

  TEST_CASE("scarce shared memory is an error that names the limit") {
    bool from_the_start = false;
    SUBCASE("when the ring has to grow") {}
    SUBCASE("when it is made") { from_the_start = true; }
    remote starved{[&](remote::stage& on) {
      const bytes data(16 * kib);
      const rlimit tiny{kib, kib};
      from_the_start ? expect(setrlimit(RLIMIT_FSIZE, &tiny) == 0) : deny(SYS_madvise, ENOMEM);
      const pending tried =
          from_the_start ? connect(*on.local, on.port.address()) : send(on.other, 1, data);
      expect(on.ended(tried) == errc::shared_memory_exhausted);
    }};
    loop here;
    const engine local{here.io.get_executor()};
    const pending connected = connect(local, starved.address());
    CHECK(starved.exit_status(here) == 0);
  }

  TEST_CASE("another user cannot connect" * doctest::skip(geteuid() != 0 || !on_the_ring)) {
    remote other{[](remote::stage& on) {
      constexpr uid_t nobody = 65534;
      const std::string address = on.next_text(on.other);
      expect(setuid(nobody) == 0);
      expect(on.ended(connect(*on.local, address)) == errc::connection_refused);
    }};
    two_engines pair;
    send(pair.finish(connect(*pair.near, other.address()))->connected, 1, pair.port.address());
    CHECK(other.exit_status(pair) == 0);
    CHECK(pair.far->counters().peers == 1);
  }

  TEST_CASE("idle peers give their memory back, and still hear their doorbells") {
    two_engines pair{impatient()};
    std::vector<peer> crowd;
    const bytes data(mib);
    while (crowd.size() < 20) {
      crowd.push_back(pair.finish(connect(*pair.near, pair.port.address()))->connected);
      send(crowd.back(), 1, data);
      pair.next_text(*pair.far);
    }
    CHECK(rings_of_this_process().resident_bytes > 10 * mib);
    pair.until([] { return rings_of_this_process().resident_bytes < 21 * 2 * 32 * kib; });

    const bytes fresh = pattern(700 * kib, 1);
    for (const peer& each : crowd) {
      for (int round = 0; round < 100; ++round) pair.settle();
      send(each, 2, fresh);
      CHECK(holds(pair.finish(receive(*pair.far, 2))->owned.bytes(), 1));
    }
  }

  TEST_CASE_FIXTURE(two_engines,
                    "one engine serves several transports, and one receive covers all") {
    std::vector<listener> ports;
    std::vector<peer> clients{a};
    for (const char* address : {"tcp://127.0.0.1:0", "udp://127.0.0.1:0", "shm://"}) {
      ports.push_back(far->listen(address));
      clients.push_back(finish(connect(*near, ports.back().address()))->connected);
    }
    for (std::uint64_t round = 0; round < 400; ++round) {
      const peer& client = clients[round % 50 < clients.size() ? round % 50 : 0];
      send(client, round, "");
      send(finish(receive(*far, any_tag))->owned.source(), round, "reply");
      REQUIRE(next_text(client, round) == "reply");
    }
  }
}

}  // namespace
}  // namespace weft::test
