"""Measured times, the leads that follow from them, and their targets."""

import csv
import dataclasses
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path

WEFT = "weft"
FLOOR = "floor"
TUNED = "+"  # ends the name of a hand-tuned peer

TRANSPORTS = ["shm", "tcp", "udp"]
KINDS = ["pingpong", "stream"]
SIZES = [8, 1 << 10, 16 << 10, 256 << 10, 4 << 20]
TUNED_TARGET = 0.95  # the least lead over all peers on shm, from 1 KiB up


@dataclass(frozen=True)
class Case:
    transport: str
    kind: str
    size: int

    def target(self, loss: float) -> float | None:
        """A size between two columns of targets.tsv must reach 0.8 of the lower of theirs."""
        below = max((size for size in SIZES if size <= self.size), default=SIZES[0])
        above = min((size for size in SIZES if size >= self.size), default=SIZES[-1])
        wanted = (self.transport, self.kind, loss)
        with Path(__file__).with_name("targets.tsv").open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if (row["transport"], row["kind"], float(row["loss"])) == wanted:
                    lower = min(float(row[str(below)]), float(row[str(above)]))
                    return lower if self.size in SIZES else 0.8 * lower
        return None


@dataclass(frozen=True)
class Cell(Case):
    times: dict[str, float]  # seconds per message, of those who have a figure

    def fastest(self, default: bool = True, tuned: bool = False) -> str | None:
        """Among the peers with default settings, the hand-tuned ones, or both."""
        peers = [name for name in self.times
                 if name not in (WEFT, FLOOR) and (tuned if name.endswith(TUNED) else default)]
        return min(peers, key=lambda name: self.times[name]) if peers else None

    def lead(self, tuned: bool = False) -> float | None:
        """The best peer's time over weft's, so that below 1 weft is behind."""
        best = self.fastest(tuned=tuned)
        return self.times[best] / self.times[WEFT] if best and WEFT in self.times else None

    def falls_short(self, loss: float) -> bool:
        lead, over_all = self.lead(), self.lead(tuned=True)
        if lead is None or over_all is None:
            return True
        held_to_tuned = self.transport == "shm" and self.size >= 1024
        return lead < (self.target(loss) or 0) or (held_to_tuned and over_all < TUNED_TARGET)


@dataclass
class Results:
    processor: str
    loss: float  # percent of UDP datagrams
    seconds: float
    repeats: int
    failed_runs: int = 0  # each may have cost a peer its best figure
    libraries: dict[str, str] = field(default_factory=dict)  # as each peer named itself
    cells: list[Cell] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_text())
            saved["cells"] = [Cell(**cell) for cell in saved["cells"]]
            return Results(**saved)
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} holds no saved results: {error}") from error

    def by_transport(self) -> dict[str, list[Cell]]:
        groups: dict[str, list[Cell]] = {}
        for cell in self.cells:
            groups.setdefault(cell.transport, []).append(cell)
        return groups


def mean_lead(cells: list[Cell], tuned: bool = False) -> float | None:
    leads = [lead for cell in cells if (lead := cell.lead(tuned))]
    return statistics.geometric_mean(leads) if leads else None


def has_tuned_peers(cells: list[Cell]) -> bool:
    return any(cell.fastest(default=False, tuned=True) for cell in cells)
