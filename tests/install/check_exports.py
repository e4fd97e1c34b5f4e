#!/usr/bin/env python3
"""Checks that the shared library exports what it must, and nothing else.

usage: check_exports.py SHARED_LIBRARY STATIC_LIBRARY INSTALLED_HEADERS
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

# A variable in namespace asio or in one of its functions, or the guard of one.
OF_ASIO = re.compile(r"_Z(GV)?Z?NK?4asio")
# The class or the free function that a symbol of weft's belongs to.
OWNER = re.compile(
    r"(?:[a-z ]+ for )?weft::(?:(?:detail|memory|serial|transport)::)?(operator[^(]+|\w+)"
    r"(?:<void>)?(?:::(\w+))?"
)
MARKED = re.compile(r"(?:class|struct) WEFT_EXPORT (\w+)|WEFT_EXPORT [^;(]*?(operator[^(]+|\w+)\(")


class Symbol(NamedTuple):
    name: str
    is_function: bool
    section: str


def output_of(*command: str, given: str = "") -> list[str]:
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def symbols(*arguments: str) -> Iterator[Symbol]:
    for line in output_of("nm", "--defined-only", "--extern-only", "--format=sysv", *arguments):
        fields = [field.strip() for field in line.split("|")]
        if len(fields) == 7:
            yield Symbol(fields[0], fields[3] == "FUNC", fields[6])


def demangled(names: list[str]) -> list[str]:
    return output_of("c++filt", given="\n".join(names))


def faults(shared: str, static: str, headers: Path) -> Iterator[str]:
    marked = {
        of_class or function
        for header in headers.rglob("*.hpp")
        for of_class, function in MARKED.findall(header.read_text())
    }
    exported = list(symbols("--dynamic", shared))
    others = [each.name for each in exported if each.is_function or not OF_ASIO.match(each.name)]
    for name in demangled(others):
        owner = OWNER.match(name)
        if not owner or marked.isdisjoint(owner.groups()):
            yield f"exported, but no installed header marks it: {name}"

    variables = {
        each.name
        for each in symbols(static)
        if OF_ASIO.match(each.name) and each.section.startswith((".bss", ".tbss"))
    }
    if not variables:
        yield f"found none of Asio's variables in {static}"
    for name in demangled(sorted(variables - {each.name for each in exported})):
        yield f"not exported, so the application would have a second one: {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(sys.argv[1], sys.argv[2], Path(sys.argv[3]))) or None)
