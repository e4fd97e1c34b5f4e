"""Runs the weft program, named by the WEFT variable, as a user would."""

import contextlib
import json
import os
import pathlib
import signal
import subprocess
import tempfile
import unittest
from typing import Any, Iterator

WEFT = os.environ["WEFT"]
BRIEFLY = ("--seconds", "0.005")
TRANSPORTS = ("tcp", "udp", "shm")


def run(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [WEFT, *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
        env={**os.environ, **environment},
    )


@contextlib.contextmanager
def serving(*arguments: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    with subprocess.Popen([WEFT, "serve", *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


class ToolTest(unittest.TestCase):
    def measure(self, *arguments: str) -> list[dict[str, Any]]:
        result = run(*arguments, *BRIEFLY, "--json")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return [json.loads(line) for line in result.stdout.splitlines()]

    def assert_fails(self, result: subprocess.CompletedProcess[str], status: int, cause: str) -> None:
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(cause, result.stderr)

    def test_each_workload_runs_on_each_transport(self) -> None:
        for transport in TRANSPORTS:
            for workload in (["pingpong"], ["stream"], ["stream", "--await-each"], ["read"], ["write", "--extent", "1000"], ["call"]):
                with self.subTest(transport=transport, workload=workload):
                    rows = self.measure(*workload, "--transport", transport, "--size", "0,3,20K,600K")
                    self.assertEqual([row["size"] for row in rows], [0, 3, 20480, 614400])
                    for row in rows:
                        self.assertGreater(row["messages"], 0)
                        self.assertGreaterEqual(row["seconds"], 0.005)
                        self.assertGreaterEqual(row["retransmits"], 0)

    def test_with_no_flags_a_sweep_prints_a_table(self) -> None:
        heading, *rows = run("pingpong", *BRIEFLY).stdout.splitlines()
        self.assertEqual(heading.split()[:6], ["size", "one", "way", "p50", "p99", "max"])
        self.assertEqual((rows[0].split()[:2], rows[-1].split()[:2]), (["8", "B"], ["4", "MiB"]))

    def test_sizes_and_words_are_read_as_people_type_them(self) -> None:
        rows = self.measure(
            "PingPong", "--size", "4k,4 KiB,4KB,0.5M,100b, 1e3\n", "--wait", "Sleep", "--transport", "TCP"
        )
        self.assertEqual([row["size"] for row in rows], [4096, 4096, 4096, 524288, 100, 1000])
        self.assertLessEqual(rows[0]["p50_ns"], rows[0]["p99_ns"])
        self.assertLessEqual(rows[0]["p99_ns"], rows[0]["max_ns"])

    def test_calls_run_many_at_a_time(self) -> None:
        (row,) = self.measure("call", "--size", "8", "--in-flight", "300")
        self.assertEqual((row["in_flight"], row["calls"] % 300), (300, 0))

    def test_dump_prints_a_buffer_or_says_why_not(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = pathlib.Path(folder, "buffer")
            self.assert_fails(run("dump", str(file)), 1, "No such file")
            self.assert_fails(run("dump", folder), 1, "directory")
            for content, cause in (
                (b"plain text", "not a weft pack buffer"),
                (bytes.fromhex("f711 000000000000"), "compact"),
                (bytes.fromhex("f710 090000000000"), "cut short"),
                (bytes.fromhex("f710 010000000000 ff"), "damaged"),
            ):
                file.write_bytes(content)
                self.assert_fails(run("dump", str(file)), 1, cause)
            file.write_bytes(bytes.fromhex("f710 020000000000 01 01"))
            result = run("dump", str(file))
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "true\n", ""))

    def test_injected_loss_is_repaired(self) -> None:
        (row,) = self.measure("stream", "--transport", "udp", "--size", "4K", "--loss", "5%")
        self.assertGreater(row["retransmits"], 0)

    def test_bad_usage_gets_one_line_and_status_2(self) -> None:
        for arguments, cause in (
            (["--"], "command"),
            (["pingpong", "--size", "-1"], "not a size"),
            (["pingpong", "--size", "4X"], "not a size"),
            (["pingpong", "--size", "9G"], "8GiB"),
            (["pingpong", "--seconds", "nan"], "not a number"),
            (["call", "--in-flight", "0"], "not a number"),
            (["dump"], "FILE"),
            (["pingpong", "--wait", "eagerly"], "adaptive"),
            (["pingpong", "--pin", "0,1,0"], "two cores"),
            (["pingpong", "--transport", "pigeon"], "unknown transport"),
            (["pingpong", "--connect", "tcp://\x1b[2J\n:1"], r"\x1b[2J\n"),
            (["serve", "127.0.0.1"], "names no transport"),
            (["serve", "tcp://127.0.0.1:0", "--secret-file", "/nonexistent"], "cannot be read"),
        ):
            with self.subTest(arguments=arguments):
                self.assert_fails(run(*arguments), 2, cause)

    def test_a_server_takes_many_clients_and_stops_on_sigterm(self) -> None:
        with serving("tcp://127.0.0.1:0") as (server, address):
            for workload in ("pingpong", "stream", "call"):
                self.assertEqual(len(self.measure(workload, "--connect", address, "--size", "8")), 1)
            self.assert_fails(run("serve", address), 1, "already in use")
            server.send_signal(signal.SIGTERM)
            self.assertEqual(server.wait(60), 0)
        self.assert_fails(run("pingpong", "--connect", address), 1, "refused")

    def test_a_secret_file_works_however_it_was_saved(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            files = [pathlib.Path(folder, name) for name in ("clean", "saved", "wrong")]
            for file, text in zip(files, (b"sesame", b"\xef\xbb\xbfsesame\r\n", b"barley")):
                file.write_bytes(text)
            with serving("tcp://127.0.0.1:0", "--secret-file", str(files[0])) as (_, address):
                client = ("pingpong", "--connect", address, "--size", "8", "--secret-file")
                self.assertEqual(len(self.measure(*client, str(files[1]))), 1)
                self.assert_fails(run(*client, str(files[2])), 1, "same secret")
        self.assert_fails(run("serve", "tcp://0.0.0.0:0"), 1, "--secret-file")

    def test_a_missing_provider_is_named(self) -> None:
        self.assert_fails(run("pingpong", FI_PROVIDER="udp"), 1, "provider")
        report = run("info", FI_PROVIDER="udp").stdout
        self.assertRegex(report, r"(?m)^tcp +unusable .*FI_PROVIDER")
        self.assertRegex(report, r"(?m)^udp +usable")


if __name__ == "__main__":
    unittest.main()
