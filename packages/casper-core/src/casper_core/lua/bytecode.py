"""A cache of compiled Lua, since compiling the shipped files would cost every call a fifth of Python's start-up.

Lua trusts bytecode blindly, so it is kept beside Python's own, where whoever can write it can already change casper.
An entry holds the whole source that it was made from, so it is never stale. Without one, the source is compiled.
"""

from __future__ import annotations

import os
import sys

from casper_core.system import storage

_DIRECTORY = f"{os.path.dirname(__file__)}/__pycache__"


def recall(path: str, source: bytes) -> bytes | None:
    """The bytecode that was kept for exactly this file."""
    try:
        entry = storage.read(_entry(path))
    except OSError:
        return None
    key = _key(path, source)
    return entry[len(key) :] if entry.startswith(key) else None


def can_keep() -> bool:
    return not sys.dont_write_bytecode and os.access(_DIRECTORY, os.W_OK)


def keep(path: str, source: bytes, code: bytes) -> None:
    try:
        storage.replace(_entry(path), _key(path, source) + code, durable=True)
    except OSError:  # it only costs the next call its speed
        pass


def _entry(path: str) -> str:
    """Named by the last two parts of `path`, so the shipped tools.lua and the user's have one each."""
    return f"{_DIRECTORY}/{'-'.join(path.split('/')[-2:])}c"


def _key(path: str, source: bytes) -> bytes:
    return b"%b\0%d\0%b" % (os.fsencode(path), len(source), source)
