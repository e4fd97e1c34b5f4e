"""Starts jobs under Open MPI, on this host alone."""

import os
import shutil
import subprocess
import sys
import tempfile
from typing import NoReturn, Sequence

from running import run

RANK = os.environ["RANK"]
SHUFFLE = os.environ["SHUFFLE"]
WEFT = os.environ["WEFT"]

# Otherwise mpirun ends a job at its first death, before the other ranks can notice.
SURVIVING = ("--enable-recovery",)


def skip(why: str) -> NoReturn:
    print(f"skipped: {why}")
    sys.exit(77)


def skip_unless_installed() -> None:
    if shutil.which("mpirun") is None:
        skip("Open MPI's mpirun is not installed")


def enter_private_network() -> bool:
    """Starts this script again in namespaces of its own, if the user may, and then returns True.

    That keeps in the port which mpirun opens on every interface, whatever it is told to use.
    """
    if "WEFT_TEST_UNSHARED" in os.environ:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return True
    unshare = ["unshare", "--net", "--mount"]
    if shutil.which("ip") is None or run([*unshare, "true"]).returncode != 0:
        return False
    os.execvpe(unshare[0], [*unshare, sys.executable, *sys.argv], {**os.environ, "WEFT_TEST_UNSHARED": "1"})


def mpirun(*ranks: Sequence[str], flags: Sequence[str] = ()) -> subprocess.CompletedProcess[str]:
    """Runs a job with one command for each rank."""
    with tempfile.TemporaryDirectory() as session:
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--timeout", "60", *flags]
        for name, value in {"oob_tcp_if_include": "lo", "btl": "self,vader", "orte_tmpdir_base": session}.items():
            command += ["--mca", name, value]
        for rank in ranks:
            command += ["-n", "1", *rank, ":"]
        return run(command[:-1])


def lines(result: subprocess.CompletedProcess[str]) -> list[str]:
    return sorted(result.stdout.splitlines())
