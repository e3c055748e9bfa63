"""The primitives `fs.ls` and `fs.stat`: the entries of a directory, and one entry by its path."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system.opening import kind
from casper_files.read.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired, TypedDict

    from casper_core.call import Call

    class Entry(TypedDict):
        """A file, directory or link. lua/types/reading.lua describes the fields."""

        name: str
        mtime: int
        mtime_ns: int
        size: int
        kind: str
        target: NotRequired[str]  # links only
        leads_to: NotRequired[str | None]  # None if the link dangles
        path: NotRequired[str]  # from `stat` only


def ls(call: Call, path: str = ".", *, limit: int | None = None) -> tuple[list[Entry], str | None, int]:
    """The first `limit` entries by name, why there are none, and how many there are in all."""
    try:
        directory = locate(call, path)
        names = sorted(os.listdir(directory))
    except Failure as failure:
        return [], str(failure), 0
    except OSError as error:
        return [], f"cannot list {path}: {error.strerror}", 0
    return [_entry(os.path.join(directory, name), name) for name in names[:limit]], None, len(names)


def stat(call: Call, path: str) -> Entry:
    absolute = locate(call, path)
    entry = _entry(absolute, os.path.basename(os.path.abspath(absolute)))
    entry["path"] = absolute
    return entry


def _entry(absolute: str, name: str) -> Entry:
    try:
        status = os.lstat(absolute)
        entry: Entry = {
            "name": name,
            "mtime": int(status.st_mtime),
            "mtime_ns": status.st_mtime_ns,
            "size": status.st_size,
            "kind": kind(status),
        }
        if entry["kind"] == "link":
            entry["target"] = os.readlink(absolute)
            entry["leads_to"] = kind(os.stat(absolute)) if os.path.exists(absolute) else None
    except OSError:  # it has just gone, or its directory can be read but not entered
        return {"name": name, "mtime": 0, "mtime_ns": 0, "size": 0, "kind": "unknown"}
    return entry
