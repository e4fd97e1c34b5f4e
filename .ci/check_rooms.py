#!/usr/bin/env python3
"""Checks that includes between rooms run one way. docs/architecture.md draws them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Each room may include itself and those listed. The files beside the rooms may include them all.
ROOMS = {
    "engine/src": {
        "loop": "",
        "frames": "",
        "credit": "",
        "transfers": "frames",
        "messages": "loop frames credit transfers",
        "access": "loop frames transfers messages",
        "peers": "loop frames credit transfers messages access",
    },
    "transport/src": {
        "posix": "",
        "links": "posix",
        "reliable": "links",
        "handshake": "links",
        "session": "links reliable handshake",
        "ring": "posix handshake",
    },
}
# They may use the memory and serial layers, and of the engine only its public headers.
USERS = ["engine/services", "engine/launch"]
ENGINE_INTERNALS = r"\b(handle_of|scheduler|lease|transport::|initiate<|[.>]target\b|\btarget\.)"


def sources(folder: str) -> Iterator[tuple[Path, str, list[str]]]:
    """Each file, its code without comments, and what it includes."""
    for path in sorted((ROOT / folder).rglob("*.?pp")):
        code = re.sub(r"//.*", "", path.read_text())
        yield path.relative_to(ROOT), code, re.findall(r'(?m)^#include ([<"].*)[>"]', code)


def room_faults(base: str, rooms: dict[str, str]) -> Iterator[str]:
    for path, code, includes in sources(base):
        room = path.relative_to(base).parts[0] if path.parent != Path(base) else None
        if room is not None and room not in rooms:
            yield f"{path} is in no known room"
            continue
        if room != "loop" and re.search(r"\basio(::|/|\.hpp)", code):
            yield f"{path} knows Asio"
        for name in (each[1:] for each in includes if each.startswith('"') and room is not None):
            beside = "/" not in name and (ROOT / path.parent / name).exists()
            if not beside and name.split("/")[0] not in [room, *rooms[room or ""].split()]:
                yield f"{path} includes {name}"


def user_faults(base: str) -> Iterator[str]:
    for path, code, includes in sources(base):
        for name in includes:
            inner = re.match(r'<weft/(detail|transport)/|".*/', name)
            if inner and not (ROOT / base / "include" / name[1:]).exists():
                yield f"{path} includes {name[1:]}"
        if found := re.search(ENGINE_INTERNALS, code):
            yield f"{path} uses {found.group()}"


if __name__ == "__main__":
    faults = [fault for base, rooms in ROOMS.items() for fault in room_faults(base, rooms)]
    sys.exit("\n".join(faults + [fault for base in USERS for fault in user_faults(base)]) or None)
