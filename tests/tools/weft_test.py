"""Runs the weft program, named by the WEFT variable, as a user would."""

import contextlib
import csv
import json
import os
import pathlib
import pty
import re
import signal
import subprocess
import tempfile
import termios
import unittest
from typing import Any, Iterator

import running

WEFT = os.environ["WEFT"]
BRIEFLY = ("--seconds", "0.005")
TRANSPORTS = ("tcp", "udp", "shm")


def run(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return running.run([WEFT, *arguments], **environment)


def on_a_terminal(columns: int, *arguments: str) -> str:
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    shown = b""
    with subprocess.Popen([WEFT, *arguments, *BRIEFLY], stdout=device) as program:
        os.close(device)
        with contextlib.suppress(OSError):  # A terminal ends with EIO.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert program.returncode == 0
    return shown.decode().replace("\r\n", "\n")


def bars_in(text: str) -> list[re.Match[str]]:
    return list(re.finditer(r"(?m)^  <= +(?P<time>\S+ \w+) +(?P<share>\S+)% \|(?P<bar>#*)$", text))


def nanoseconds(time: str) -> float:
    number, unit = time.split()
    return float(number) * {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]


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

    def test_csv_has_the_columns_of_json(self) -> None:
        for workload in ("pingpong", "stream", "call"):
            sweep = (workload, "--transport", "shm", "--size", "8,1K")
            result = run(*sweep, *BRIEFLY, "--csv", "--stats")
            rows = list(csv.DictReader(result.stdout.splitlines()))
            self.assertEqual([(row["kind"], row["size"]) for row in rows], [(workload, "8"), (workload, "1024")])
            self.assertEqual(list(rows[0]), list(self.measure(*sweep)[0]))
            self.assertGreaterEqual(float(rows[1]["seconds"]), 0.005)
            self.assertRegex(result.stderr, r"^weft: peer messages_sent=\d+ .*\nweft: engine messages_sent=")

    def test_stats_follow_the_rows(self) -> None:
        row, peer, engine = self.measure("pingpong", "--size", "1K", "--stats")
        self.assertEqual([(each["kind"], each["of"]) for each in (peer, engine)], [("stats", "peer"), ("stats", "engine")])
        self.assertGreater(peer["messages_sent"], row["messages"] / 2)
        self.assertGreater(peer["bytes_received"], 1024 * row["messages"] / 2)
        self.assertEqual((engine["peers"], engine["bytes_sent"]), (1, peer["bytes_sent"]))
        table = run("stream", "--transport", "shm", "--size", "8", *BRIEFLY, "--stats").stdout
        self.assertRegex(table, r"(?s)8 B .*\n\npeer\nmessages_sent +[1-9].*\n\nengine\n.*\npeers +1\n")

    def test_a_server_prints_the_stats_of_each_client_and_then_its_own(self) -> None:
        with serving("shm://", "--stats", "--json") as (server, address):
            assert server.stdout is not None
            sent = []
            for size in ("8", "1K"):
                sent.append(self.measure("stream", "--connect", address, "--size", size, "--stats")[1]["bytes_sent"])
                client = json.loads(server.stdout.readline())
                self.assertEqual((client["of"], client["bytes_received"]), ("peer", sent[-1]))
            server.send_signal(signal.SIGTERM)
            engine = json.loads(server.stdout.read())
            self.assertEqual((engine["of"], engine["bytes_received"], server.wait(60)), ("engine", sum(sent), 0))

    def test_the_log_goes_to_standard_error(self) -> None:
        result = run("stream", "--transport", "shm", "--size", "8", *BRIEFLY, "--log")
        self.assertRegex(result.stderr, r"^weft: peer 1 connected, at shm://\S+\nweft: peer 1 closed\n$")

    def test_a_histogram_holds_every_sample_and_fits_the_terminal(self) -> None:
        shown = on_a_terminal(60, "pingpong", "--transport", "shm", "--size", "8")
        bars = bars_in(shown)
        self.assertAlmostEqual(sum(float(each["share"]) for each in bars), 100, delta=0.1)
        self.assertEqual(len(max(bars, key=lambda each: len(each["bar"]))[0]), 60)
        times = [nanoseconds(each["time"]) for each in bars]
        self.assertEqual(times, sorted(times))
        self.assertEqual(bars[-1]["time"].split(), shown.splitlines()[1].split()[8:10], "the maximum")

    def test_a_histogram_is_drawn_for_one_size_on_a_terminal_or_when_asked_for(self) -> None:
        one_size = ("pingpong", "--transport", "shm", "--size", "8")
        for more in ("--size=64", "--no-histogram", "--json", "--csv"):
            self.assertEqual(bars_in(on_a_terminal(80, *one_size, more)), [], more)
        self.assertEqual(bars_in(run(*one_size, *BRIEFLY).stdout), [])
        bars = bars_in(run(*one_size, *BRIEFLY, "--size=64", "--histogram").stdout)
        self.assertAlmostEqual(sum(float(each["share"]) for each in bars), 200, delta=0.2)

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
            (["stream", "--csv", "--json"], "excludes"),
            (["pingpong", "--csv", "--histogram"], "excludes"),
            (["serve", "shm://", "--json"], "--stats"),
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
