"""The parent's side of a scan: it puts what was read into the store, and shows progress once that takes long."""

from __future__ import annotations

import os
import time

from casper_files.change.commit import layout
from casper_files.change.commit.project import Project
from casper_files.change.commit.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

QUIET_SECONDS = 1.0
_shown = _began = 0.0


def begin() -> None:
    global _began, _shown
    _began = _shown = time.monotonic()


def receive(call: Call, key: str, pieces: dict[str, bytes], read: int, found: int) -> None:
    global _shown
    if pieces:
        with Project(key) as project:
            added = Store.of(key, fresh=True).add(pieces.items())
            with layout.Room(project) as room:
                room.used += added
    if (now := time.monotonic()) - _shown >= QUIET_SECONDS:
        _shown = now
        call.may_wait(now - _began)
        done = f"{read:,} of {found:,} files" if read else f"{found:,} files found"
        if call.progress:
            call.progress(f"copying the project so that `undo` can restore it: {done}\n")
        elif os.isatty(2):
            from casper_core.system import stderr

            stderr.warn(f"copying the project so that `undo` can restore it: {done}")
