#!/usr/bin/env python3
"""Runs the same work through weft, other libraries and the machine's floor, in one run.

"lead" is the best default peer's time per message over weft's, so 2.00 means that weft is twice
as fast. "lead+" also counts the hand-tuned peers, whose names end in +. The exit status is 1 if
weft fails or misses a target, and 2 if nothing could run. docs/comparing.md has the method.
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import chart
import tables
from contenders import PEERS, Build
from measuring import isolated, measure, processor
from results import KINDS, SIZES, TRANSPORTS, WEFT, Case, Results
from wording import summary


def size(text: str) -> int:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmg])i?)?b?", text.strip().lower())
    count = float(parts[1]) * 1024 ** " kmg".index(parts[2] or " ") if parts else 0.0
    if not (8 <= count <= 1 << 30 and count.is_integer()):
        raise argparse.ArgumentTypeError(f"{text!r} is no size from 8 to 1G, such as 100 or 4K")
    return int(count)


def within(convert: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = convert(text)
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f"{text!r} is not from {least} to {most}")
        return value

    return number


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="measure; the whole grid takes about ten minutes")
    run.add_argument("--build", type=Path, default=Path("build"), help="meson's build directory")
    run.add_argument("--weft", type=Path, help="another weft program, or a script that runs one")
    for short, long, known in (("-t", "--transports", TRANSPORTS), ("-k", "--kinds", KINDS),
                               ("-p", "--peers", list(PEERS))):
        run.add_argument(short, long, nargs="+", type=lambda text: text.strip().lower(),
                         choices=known, default=known)
    run.add_argument("-s", "--sizes", nargs="+", type=size, default=SIZES)
    run.add_argument("--loss", type=within(float, 0, 99), default=0,
                     help="percent of UDP datagrams to drop")
    run.add_argument("--seconds", type=within(float, 0.001, 3600), default=0.1,
                     help="least length of a timed batch")
    run.add_argument("--repeats", type=within(int, 1, 1000), default=5)
    run.add_argument("--save", type=Path, metavar="FILE", help="keep the results, as JSON")
    for name, what in (("tables", "Markdown tables"), ("chart", "an SVG chart")):
        printer = commands.add_parser(name, help=f"print saved results as {what}")
        printer.add_argument("file", type=Path)
    return parser.parse_args()


def require_setup(build: Build, names: list[str], loss: float) -> None:
    for name in names:
        if not os.access(build.program(name), os.X_OK):
            raise ValueError(f"there is no program {build.program(name)}: "
                             "build it as docs/comparing.md says, or choose other --peers")
    trial = subprocess.run(isolated(["true"], loss), capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        raise ValueError(f"cannot set up a network namespace: {trial.stderr.strip()}")


def run_grid(options: argparse.Namespace) -> int:
    build = Build(options.build, options.weft)
    contenders = {
        transport: [name for name in options.peers if transport in PEERS[name].transports] + [WEFT]
        for transport in options.transports
    }
    require_setup(build, list(itertools.chain(*contenders.values())), options.loss)
    results = Results(processor(), options.loss, options.seconds, options.repeats)
    for transport, names in contenders.items():
        print(tables.terminal_heading(transport, names))
        for kind, each_size in itertools.product(options.kinds, options.sizes):
            cell = measure(build, names, Case(transport, kind, each_size), results)
            results.cells.append(cell)
            print(tables.terminal_row(cell, names, options.loss), flush=True)
            if options.save:
                results.save(options.save)
        print()
    short = sum(cell.falls_short(options.loss) for cell in results.cells)
    print(summary(results), f"Cells short of their target: {short}.")
    return 1 if short else 0


def main() -> int:
    options = parse_options()
    try:
        if options.command == "run":
            return run_grid(options)
        render = tables.markdown if options.command == "tables" else chart.svg
        print(render(Results.load(options.file)))
        return 0
    except (OSError, ValueError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
