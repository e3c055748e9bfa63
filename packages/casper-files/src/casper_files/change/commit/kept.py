"""Contents that could not be put where they belong, kept for a while where a person can find them."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from casper_core.system import directories
from casper_files.change.commit.entries import open_private

if TYPE_CHECKING:
    from casper_core.call import Call

DAYS = 30


def save(call: Call, data: bytes) -> str:
    """Keep `data`, and say where."""
    with open(path := _new_path(), "xb", opener=open_private) as file:
        file.write(data)
    return f"for {DAYS} days, what it held before is in {path}"


def move(path: str) -> str:
    """Keep one of casper's own files, and return its new path."""
    os.rename(path, aside := f"{_new_path()}.journal")
    os.utime(aside)
    return aside


def _new_path() -> str:
    os.makedirs(_directory(), 0o700, exist_ok=True)
    return f"{_directory()}/{time.time_ns()}-{os.getpid()}"


def remove_old() -> None:
    with suppress(OSError), os.scandir(_directory()) as found:
        for copy in found:
            with suppress(OSError):
                if copy.stat().st_mtime < time.time() - DAYS * 86_400:
                    os.unlink(copy)


def _directory() -> str:
    return f"{directories.state()}/kept"
