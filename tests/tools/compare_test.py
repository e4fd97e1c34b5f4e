"""Runs tools/compare/compare.py as a user would. `Measuring` needs BUILD, with the peers in it."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from running import run

COMPARE = Path(__file__).parents[2] / "tools/compare/compare.py"
SVG = "{http://www.w3.org/2000/svg}"

# weft leads by 4 and by 1/4 among default peers, and the floor beats everybody.
SAVED = {
    "processor": "a <processor> & more", "loss": 0, "seconds": 0.1, "repeats": 5,
    "libraries": {"floor": "floor", "ucx": "UCX 1", "ofi": "libfabric 1", "ucx-new+": "UCX 2"},
    "cells": [
        {"transport": "shm", "kind": "pingpong", "size": 1024,
         "times": {"floor": 1e-7, "ucx": 4e-6, "ofi": 8e-6, "ucx-new+": 5e-7, "weft": 1e-6}},
        {"transport": "tcp", "kind": "stream", "size": 8,
         "times": {"ucx": 2e-7, "ofi": 1e-7, "weft": 4e-7}},
        {"transport": "tcp", "kind": "stream", "size": 2048, "times": {"ucx": 1e-6}},
    ],
}


def compare(*arguments: str) -> subprocess.CompletedProcess[str]:
    return run([sys.executable, str(COMPARE), *arguments])


class WithFile(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.file = Path(directory.name) / "results.json"


class Reporting(WithFile):
    def render(self, command: str) -> str:
        self.file.write_text(json.dumps(SAVED))
        done = compare(command, str(self.file))
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_tables_give_each_lead_its_target_and_the_means(self) -> None:
        self.assertLessEqual({
            "Geometric mean lead 1.00 over 2 cells (shm 4.00, tcp 0.25); "
            "0.35 counting the hand-tuned peers.",
            "| ping-pong 1 KiB | 1 µs | 4 µs, UCX 1 | 4.00 | 1.20 | 500 ns, UCX 2 | **0.50** "
            "| 100 ns |",
            "| stream 8 B | 2.5 M/s | 10 M/s, libfabric 1 | **0.25** | 4.00 | - |",
            "| stream 2 KiB | - | 2.05 GB/s, UCX 1 | - | 1.12 | - |",
        }, set(self.render("tables").splitlines()))

    def test_chart_draws_a_loss_as_long_as_the_same_win(self) -> None:
        chart = ElementTree.fromstring(self.render("chart"))
        win, tuned, loss = ((float(bar.attrib["x"]), float(bar.attrib["width"]))
                            for bar in chart.iter(SVG + "rect"))
        self.assertAlmostEqual(loss[1], win[1], delta=0.2)
        self.assertAlmostEqual(tuned[1], win[1] / 2, delta=0.2)
        self.assertAlmostEqual(loss[0] + loss[1], win[0], delta=0.2)
        words = [text.text for text in chart.iter(SVG + "text")]
        self.assertIn("UCX 2 tuned", words)
        self.assertIn("no figure", words)

    def test_bad_input_is_named(self) -> None:
        self.file.write_text("[]")
        for arguments, cause in ((["tables", str(self.file)], "holds no saved results"),
                                 (["run", "--sizes", "4"], "no size from 8"),
                                 (["run", "--repeats", "0"], "not from 1")):
            done = compare(*arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


class Measuring(WithFile):
    def test_every_contender_completes_a_cell(self) -> None:
        peers = ["floor", "ucx", "ompi", "ofi", "zeromq"]
        done = compare("run", "--build", os.environ["BUILD"], "-t", "SHM", "-k", "stream",
                       "-s", "1K", "-p", *peers, "--seconds", "0.005", "--repeats", "1",
                       "--save", str(self.file))
        self.assertIn(done.returncode, (0, 1), done.stderr)  # Speed is not under test.
        (cell,) = json.loads(self.file.read_text())["cells"]
        self.assertEqual(list(cell["times"]), [*peers, "weft"], done.stderr)
        self.assertIn("| stream 1 KiB |", compare("tables", str(self.file)).stdout)


if __name__ == "__main__":
    unittest.main()
