"""Who takes part, and the command that runs each of them once."""

import json
from dataclasses import dataclass
from pathlib import Path

from results import FLOOR, TUNED, WEFT, Case

LARGEST_DATAGRAM_BYTES = 1472


@dataclass(frozen=True)
class Peer:
    program: str  # as meson.build names it
    transports: tuple[str, ...]
    tuning: tuple[str, ...] = ()  # for its environment


PEERS = {
    FLOOR: Peer("floor", ("shm", "tcp", "udp")),
    "ucx": Peer("ucx", ("shm", "tcp")),
    "ucx-new": Peer("ucx-new", ("shm", "tcp")),
    "ompi": Peer("ompi", ("shm", "tcp")),
    "ompi-new": Peer("ompi-new", ("shm", "tcp")),
    "ofi": Peer("ofi", ("shm", "tcp", "udp")),
    "ofi-new": Peer("ofi-new", ("shm", "tcp", "udp")),
    "zeromq": Peer("zeromq", ("shm", "tcp")),
    # The newest again, told to copy through shared memory instead of calling the kernel.
    "ucx-new" + TUNED: Peer("ucx-new", ("shm",), ("UCX_TLS=posix",)),
    "ompi-new" + TUNED: Peer("ompi-new", ("shm",), ("OMPI_MCA_smsc=^cma,knem,xpmem",)),
    "ofi-new" + TUNED: Peer("ofi-new", ("shm",), ("FI_SHM_DISABLE_CMA=1",)),
}


def can_carry(name: str, case: Case, loss: float) -> bool:
    if name == FLOOR and case.transport == "udp":
        return case.kind == "pingpong" and case.size <= LARGEST_DATAGRAM_BYTES and not loss
    return name == WEFT or case.transport in PEERS[name].transports


class Build:
    """The programs in a meson build directory."""

    def __init__(self, directory: Path, weft: Path | None) -> None:
        self.directory = directory.resolve()
        self.weft = (weft or directory / "tools/weft").resolve()
        options = json.loads((directory / "meson-info/intro-buildoptions.json").read_text())
        self.newest = Path({each["name"]: each["value"] for each in options}["compare_newest"])

    def program(self, name: str) -> Path:
        return self.weft if name == WEFT else self.directory / "tools/compare" / PEERS[name].program

    def command(self, name: str, case: Case, seconds: float) -> list[str]:
        program = str(self.program(name))
        if name == WEFT:
            return [program, case.kind, "--transport", case.transport, "--size", str(case.size),
                    "--seconds", str(seconds), "--wait", "spin", "--pin", "0,1", "--json"]
        peer = PEERS[name]
        settings: list[str] = []
        launcher: list[str] = []
        if peer.program.startswith("ucx"):
            local = case.transport == "shm"
            settings = ["UCX_TLS=sm"] if local else ["UCX_TLS=tcp", "UCX_NET_DEVICES=lo"]
        if peer.program.startswith("ompi"):
            launcher = self._mpirun(peer, case)
        return ["env", *settings, *peer.tuning, *launcher,
                program, case.transport, case.kind, str(case.size), str(seconds)]

    def _mpirun(self, peer: Peer, case: Case) -> list[str]:
        new = peer.program == "ompi-new"
        shared_memory = "sm" if new else "vader"
        return [str(self.newest / "bin/mpirun") if new else "mpirun",
                "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2",
                "--mca", "pml", "ob1",
                "--mca", "btl", f"self,{shared_memory if case.transport == 'shm' else 'tcp'}",
                "--mca", "btl_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "0"]
