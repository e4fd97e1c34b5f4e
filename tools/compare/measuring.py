"""Times one cell: the fastest of interleaved repeats, each in a network namespace of its own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from contenders import Build, can_carry
from results import WEFT, Case, Cell, Results


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, os.uname().machine)


def isolated(command: list[str], loss: float) -> list[str]:
    """With loopback as the only interface, which drops `loss` percent of UDP datagrams."""
    setup = "ip link set lo up"
    if loss:
        setup += (" && nft 'add table ip t; add chain ip t c { type filter hook input priority 0; };"
                  " add rule ip t c meta l4proto udp"
                  f" numgen random mod 10000 < {round(loss * 100)} drop'")
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--net", *as_root, "sh", "-c", f'{setup} && exec "$@"', "sh", *command]


def run_once(build: Build, name: str, case: Case, results: Results) -> float | None:
    """Seconds per message. None, and a line on standard error, if it fails or hangs."""
    command = build.command(name, case, results.seconds)
    bounded = ["timeout", "-k1", str(6 + 10 * results.seconds), *command]
    done = subprocess.run(isolated(bounded, results.loss), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace", check=False)
    lines = [line for line in done.stdout.splitlines() if line.startswith("{")]
    if done.returncode != 0 or not lines:
        print(f"failed with status {done.returncode}: {shlex.join(command)}:",
              repr(done.stderr.strip()[-200:]), file=sys.stderr)
        results.failed_runs += 1
        return None
    report = json.loads(lines[-1])
    if name != WEFT:
        results.libraries[name] = report["library"]
    return float(report["seconds"] / report["messages"])


def measure(build: Build, names: list[str], case: Case, results: Results) -> Cell:
    """One failed run of weft fails its cell. A peer keeps its good runs.

    The host of a virtual machine moves its cores apart and together, so that the same round trip
    takes 1x or 4x for seconds at a time. A median would mix the two states.
    """
    runs: dict[str, list[float]] = {
        name: [] for name in names if can_carry(name, case, results.loss)
    }
    for _ in range(results.repeats):
        for name, times in runs.items():
            if (time := run_once(build, name, case, results)) is not None:
                times.append(time)
    if len(runs[WEFT]) < results.repeats:
        del runs[WEFT]
    fastest = {name: min(times) for name, times in runs.items() if times}
    return Cell(case.transport, case.kind, case.size, fastest)
