"""Reading the history: which changes belong to a project, and which of them have been taken back.

Everything here reads casper's own files, so a primitive reaches it through `call.unconfined`.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_files.change.commit import history
from casper_files.read.seen import stamp_of
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call

    class Entry(TypedDict):
        """One change, without its contents."""

        id: int
        header: history.Header
        standing: list[str]  # those of its files that have not been taken back


_FIELDS = {"tool", "time", "caller", "root", "policy", "files", "links", "digest"}


def select(call: Call, paths: list[str], start: int | None, limit: int) -> list[Entry]:
    """The project's latest changes, from the id `start` back. With `paths`, only those at or beneath one of them."""
    found: list[Entry] = []
    for entry in _entries(call):
        if (start is None or entry["id"] <= start) and among(list(entry["header"]["files"]), paths):
            found.append(entry)
            if len(found) >= limit:
                break
    return found


def latest(call: Call, paths: list[str]) -> Entry | None:
    """The last change that stands: anyone's to a file among `paths`, or else the caller's own. Never an undo."""
    for entry in _entries(call):
        header, files = entry["header"], among(entry["standing"], paths)
        if files and "undoes" not in header and (header["caller"] == call.caller.key or not {*files}.isdisjoint(paths)):
            return entry
    return None


def among(files: list[str], paths: list[str]) -> list[str]:
    """Those of `files` that are at or beneath one of `paths`, or all of them if there are no `paths`."""
    return [file for file in files if beneath(file, paths)] if paths else files


def read(call: Call, number: int) -> bytes:
    """A whole entry."""
    for suffix in (history.PENDING, ""):  # in the order that it has them
        with suppress(FileNotFoundError), open(f"{history.directory()}/{number:d}{suffix}", "rb") as file:
            if not call.policy or jsontext.loads(file.readline())["policy"]:
                file.seek(0)
                return file.read()
    raise Failure(f"change {number} has just left the history")


def _entries(call: Call) -> Iterator[Entry]:
    """The changes that this call may know of, newest first."""
    project = os.path.realpath(call.cwd)
    undone: dict[int, dict[str, bool]] = {}  # by change and file. The newest word on each counts.
    for number, path in history.names():
        header = _header(call, path)
        pending = path.endswith(history.PENDING)
        if not header or (pending and not _has_happened(header)):
            continue
        if header["time"] < time.time() - history.KEPT_DAYS * 86_400:
            continue
        # A killed undo's files may differ by later work alone, so its change stands. Undoing it twice does no harm.
        if "origin" in header and (header["redoes"] or not pending):
            newer = undone.get(header["origin"], {})
            undone[header["origin"]] = dict.fromkeys(header["files"], not header["redoes"]) | newer
        if _belongs(call, header, project):
            gone = undone.get(number, {})
            yield {"id": number, "header": header, "standing": [file for file in header["files"] if not gone.get(file)]}


def _belongs(call: Call, header: history.Header, project: str) -> bool:
    if call.policy and not header["policy"]:  # what was done outside a jail is closed to one
        return False
    if any(beneath(path, [project]) for path in (header["root"], *header["files"])):
        return True
    return header["caller"] == call.caller.key and beneath(project, [header["root"]])


def _has_happened(header: history.Header) -> bool:
    """Whether the maker of a pending entry got as far as its files before it was killed."""
    for path, stamp in header["files"].items():
        try:
            if stamp_of(os.lstat(path)) != stamp:
                return True
        except OSError:
            if stamp:
                return True
    return False


def _header(call: Call, path: str) -> history.Header | None:
    """None for an entry that has gone, or was cut short, or cannot be understood."""
    try:
        with open(path, "rb") as file:
            fields = jsontext.loads(file.readline())
        if fields["format"] == history.FORMAT and fields.keys() >= _FIELDS:
            del fields["changes"]
            header: history.Header = fields
            return header
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError):
        if path.endswith(history.PENDING):
            return None
    call.note("(some of the history is damaged, or in the format of a later casper, and was passed over)")
    return None
