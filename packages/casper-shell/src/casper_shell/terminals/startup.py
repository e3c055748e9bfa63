"""Waiting for a new program to be ready for input.

Until then the terminal is not in the program's modes: a paste would go without its brackets, and some programs throw
away what was typed ahead.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casper_core.process.holder import Holder

_LOOK_SECONDS = 0.05


def when_idle(holder: Holder, session: int, seconds: float, then: Callable[[], object]) -> None:
    """Call `then` once the processes of `session` have slept from one look to the next, or after `seconds`."""
    deadline = time.monotonic() + seconds
    before = None

    def look() -> None:
        nonlocal before
        now = _sleepers(session)
        if (now and now == before) or time.monotonic() >= deadline:
            then()
        else:
            before = now
            holder.later(_LOOK_SECONDS, look)

    look()


def _sleepers(session: int) -> dict[str, list[bytes]] | None:
    """The CPU time of each process in `session`, or None if one of them is running or reading a disk."""
    times = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            continue
        if fields[3:4] == [b"%d" % session]:
            if fields[0] in b"RD":
                return None
            times[pid] = fields[11:15]
    return times
