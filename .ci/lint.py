#!/usr/bin/env python3
"""Runs clang-tidy on every source file that git tracks.

usage: lint.py BUILD [UNIT...]

BUILD is configured for Clang with -Dcompare=enabled, and holds the generated headers.
clang-tidy spends most of its time walking the headers of Asio and the standard library, so the
files are gathered into a few units.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A file goes into the first unit that matches its path. The slowest start first.
UNITS = {
    "layers": r"(serial|memory|transport|engine)/(?!.*pmix_absent)",
    "engine_tests": r"tests/(engine|calls|support)/",
    "programs": r"examples/|tests/install/|tests/job/rank",
    "other_tests": r"tests/(job|rooms|providers|simulation|soak|fuzz/packet)",
    "sweep": r"tests/sweep/",
    "part_tests": r"tests/",
    "corners": r"tools/benchmarks/corners/",
    "tool": r"tools/(cli|common)/",
    "capnp": r"tools/benchmarks/calls/",
    "rest": r"",
}
# Clang rejects the headers of Cap'n Proto 0.9 from C++20 on.
STANDARDS = {"capnp": "c++17"}
# These programs share the global namespace, so each is put into one of its own.
ENCLOSED = r"examples/|tests/job/rank"
# Gathering would raise these, between programs and at a renamed `main`. The builds check for both.
OWN_FLAGS = ["-Wno-shadow", "-Wno-return-type"]


def flags_of_all_targets(build: Path) -> list[str]:
    flags: dict[str, None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags |= dict.fromkeys(word for word in words if re.match("-I|-isystem|-D|-W", word))
    return list(flags)


def gathered(sources: list[str]) -> str:
    lines = []
    for number, source in enumerate(sources):
        body = [f"#define main main_{number}", f'#include "{ROOT / source}"', "#undef main"]
        if re.match(ENCLOSED, source):
            headers = re.findall("(?m)^#include <.*>", (ROOT / source).read_text())
            body = [*headers, f"namespace program_{number} {{", *body, "}"]
        lines += body
    return "".join(line + "\n" for line in lines)


def main(build: Path, chosen: list[str]) -> bool:
    sources: dict[str, list[str]] = {name: [] for name in UNITS}
    for path in subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True).splitlines():
        sources[next(name for name in UNITS if re.match(UNITS[name], path))].append(path)
    flags = flags_of_all_targets(build) + OWN_FLAGS

    def lint(name: str) -> bool:
        unit = build / f"lint_{name}.cpp"
        unit.write_text(gathered(sources[name]))
        done = subprocess.run(
            ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit, "--", *flags,
             f"-std={STANDARDS.get(name, 'c++23')}"],
            cwd=build, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False,
        )
        print(f"{name}:", done.stdout if done.returncode else f"{len(sources[name])} clean", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(lint, chosen or UNITS)))


if __name__ == "__main__":
    if len(sys.argv) < 2 or not UNITS.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}\nThe units are {', '.join(UNITS)}.")
    sys.exit(0 if main(Path(sys.argv[1]).resolve(), sys.argv[2:]) else 1)
