"""What is in a directory, and what one entry is."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.fs.locate import locate
from casper_core.fs.opening import kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def ls(call: Call, path: str = ".", *, limit: int | None = None) -> tuple[list[dict[str, object]], str | None, int]:
    """The first `limit` entries by name, why there are none, and how many there are in all."""
    try:
        directory = locate(call, path)
        names = sorted(os.listdir(directory))
    except Failure as failure:
        return [], str(failure), 0
    except OSError as error:
        return [], f"cannot list {path}: {error.strerror}", 0
    return [_entry(os.path.join(directory, name), name) for name in names[:limit]], None, len(names)


def stat(call: Call, path: str) -> dict[str, object]:
    absolute = locate(call, path)
    return _entry(absolute, os.path.basename(os.path.abspath(absolute))) | {"path": absolute}


def _entry(absolute: str, name: str) -> dict[str, object]:
    try:
        status = os.lstat(absolute)
        entry: dict[str, object] = {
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
