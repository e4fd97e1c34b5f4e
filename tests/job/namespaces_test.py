"""Jobs over two hosts that are network namespaces, `a` and `b`.

Each has `fast`, and then `slow` with the default route, on two bridges. The launcher is on the slow
one. All of it is inside namespaces of this process's own, which end with it.
"""

import json
import os
import subprocess
import unittest

from mpirun import RANK, WEFT, enter_private_network, lines, mpirun, skip, skip_unless_installed

NETWORKS = {"fast": "10.88.0", "slow": "10.77.0"}
# Of the greetings that one host sends to the other.
LEAST_BYTES = 400_000


def ip(arguments: str) -> str:
    return subprocess.run(["ip", *arguments.split()], stdout=subprocess.PIPE, text=True, check=True).stdout


def build_hosts() -> None:
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
    for name in NETWORKS:
        ip(f"link add {name}0 up type bridge")
    ip(f"address add {NETWORKS['slow']}.1/24 dev slow0")
    for number, host in enumerate("ab", start=2):
        ip(f"netns add {host}")
        ip(f"-n {host} link set lo up")
        for name, prefix in NETWORKS.items():
            ip(f"link add {name}-{host} up master {name}0 type veth peer name {name} netns {host}")
            ip(f"-n {host} address add {prefix}.{number}/24 dev {name}")
            ip(f"-n {host} link set dev {name} up")
        ip(f"-n {host} route add default via {NETWORKS['slow']}.1")
    # The ranks cannot reach the launcher's loopback.
    os.environ["PMIX_MCA_ptl_base_if_include"] = "slow0"
    os.environ["PMIX_MCA_ptl_base_remote_connections"] = "1"


def job(hosts: str, *command: str) -> subprocess.CompletedProcess[str]:
    return mpirun(*[["ip", "netns", "exec", host, *command] for host in hosts])


def bytes_sent() -> dict[str, int]:
    return {link["ifname"]: link["stats64"]["tx"]["bytes"] for link in json.loads(ip("-n a -j -s link"))}


class NamespacesTest(unittest.TestCase):
    def assert_joins_over(self, interface: str, transport: str, *arguments: str) -> None:
        before = bytes_sent()
        result = job("abab", RANK, *arguments)
        expected = ["0 of 4: self X shm X", "1 of 4: X self X shm", "2 of 4: shm X self X", "3 of 4: X shm X self"]
        self.assertEqual(
            (result.returncode, result.stderr, lines(result)),
            (0, "", [line.replace("X", transport) for line in expected]),
        )
        self.assertEqual([name for name, sent in bytes_sent().items() if sent - before[name] > LEAST_BYTES], [interface])

    def test_the_default_is_the_ring_within_a_host_and_tcp_by_the_default_route_beyond(self) -> None:
        self.assert_joins_over("slow", "tcp")

    def test_a_transport_and_an_interface_can_be_named(self) -> None:
        self.assert_joins_over("fast", "udp", "transport=udp", "interface=fast")

    def test_a_provider_and_a_subnet_can_be_named(self) -> None:
        self.assert_joins_over("fast", "ofi+tcp", "transport=ofi+tcp", "interface=10.88.0.0/16")

    def test_what_cannot_reach_the_other_host_is_an_error_on_both(self) -> None:
        for argument, address in (("transport=shm", "shm://"), ("interface=lo", "tcp://127.0.0.1:")):
            with self.subTest(argument=argument):
                said = lines(job("ab", RANK, argument))
                self.assertEqual([line.split(":")[0] for line in said], ["rank_failed", "unreachable"])
                for line in said:
                    self.assertIn(f'rank 0 cannot be reached at "{address}', line)

    def test_alltoall_spans_the_hosts(self) -> None:
        before = bytes_sent()["fast"]
        result = job("aabb", WEFT, "alltoall", "--interface", "fast", "--size", "1M", "--seconds", "0.01", "--json")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        row = json.loads(result.stdout)
        # A third of the messages go from a to b.
        self.assertGreater(bytes_sent()["fast"] - before, row["messages"] * row["size"] // 3)


if __name__ == "__main__":
    skip_unless_installed()
    if not enter_private_network():
        skip("this user may not make network namespaces, or has no `ip`")
    build_hosts()
    unittest.main()
