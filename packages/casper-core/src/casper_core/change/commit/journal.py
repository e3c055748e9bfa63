"""A record of each change that takes more than one rename, kept until the change is whole.

An entry is one line of JSON, then the contents of each path before and after. Its maker holds the locks of its paths
throughout, so an entry whose locks are free was abandoned.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, TypedDict

from casper_core.change.commit.disk import flush
from casper_core.change.commit.locks import Locks, slots
from casper_core.change.commit.nodes import Change, Node, is_directory
from casper_core.change.commit.rollback import roll_back
from casper_core.errors import Failure
from casper_core.system import directories

if TYPE_CHECKING:
    from casper_core.call import Call

_FORMAT = 1
_DRAFT = ".draft"
_NAMED = 10
_KEPT_DAYS = 30


class _StoredNode(TypedDict):
    """A `Node` without its data, of which `size` bytes follow the header."""

    mode: int
    size: int
    owner: list[int] | None  # user and group
    xattrs: dict[str, str]  # values in hexadecimal
    inode: str


class _StoredChange(TypedDict):
    path: str
    before: _StoredNode | None
    after: _StoredNode | None


class _Header(TypedDict):
    """The first line of an entry."""

    format: int
    files: list[str]  # the paths that its maker locked
    changes: list[_StoredChange]


def record(changes: list[Change], locks: Locks) -> str:
    """Write an entry and return its path. It appears whole or not at all."""
    directory = _directory()
    entry = f"{directory}/{time.time_ns()}-{os.getpid()}"
    draft = entry + _DRAFT
    header: _Header = {
        "format": _FORMAT,
        "files": [change.path for change in changes if change.affects_file],
        "changes": [{"path": c.path, "before": _store_node(c.before), "after": _store_node(c.after)} for c in changes],
    }
    locks.take([draft])
    _remove_old_copies()
    try:
        if not os.path.isdir(directory):
            os.makedirs(directory, 0o700, exist_ok=True)
            flush(directories.state())
        with open(draft, "xb", opener=_open_private) as file:
            file.write(json.dumps(header).encode() + b"\n")
            file.writelines(node.data for change in changes for node in (change.before, change.after) if node)
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, entry)
        flush(directory)
    except OSError as error:
        for name in (draft, entry):
            with suppress(OSError):
                os.unlink(name)
        raise Failure(
            f"cannot write the journal that makes this change safe, in {directory}: {error.strerror}. "
            "Nothing was changed. Make room, or point XDG_STATE_HOME at a writable directory"
        ) from None
    return entry


def close(entry: str, changes: list[Change]) -> None:
    """Drop an entry whose change is whole, or wholly rolled back. That reaches the disk first, and then this does."""
    for directory in {os.path.dirname(change.path) for change in changes}:
        with suppress(OSError):
            flush(directory)
    os.unlink(entry)
    with suppress(OSError):
        flush(_directory())


def recover(call: Call) -> None:
    """Roll back every change that was abandoned half done, and say so."""
    for entry in _entries():
        try:
            with Locks() as locks:
                if entry.endswith(_DRAFT):
                    if locks.take_if_free([entry]):
                        os.unlink(entry)
                elif locks.take_if_free(_paths(entry)):
                    _roll_back_entry(call, entry)
        except FileNotFoundError:
            pass  # it was finished, or rolled back, in the meantime
        except (Failure, OSError) as error:
            call.note(str(error))


def blocking(paths: Iterable[str]) -> str | None:
    """An entry that concerns any of `paths`. If the caller holds their locks, it is an abandoned one."""
    wanted = slots(paths).keys()
    for entry in _entries():
        with suppress(OSError):
            if not entry.endswith(_DRAFT) and not wanted.isdisjoint(slots(_paths(entry))):
                return entry
    return None


def recover_entry(call: Call, entry: str) -> None:
    """Roll back one abandoned entry, waiting for its locks."""
    with Locks() as locks, suppress(FileNotFoundError):
        locks.take(_paths(entry))
        _roll_back_entry(call, entry)


def _roll_back_entry(call: Call, entry: str) -> None:
    call.outside_jail("roll back an unfinished change to some files")
    try:
        changes = _load(entry)
    except (ValueError, LookupError, TypeError):
        os.rename(entry, aside := _kept_path(entry, "journal"))
        os.utime(aside)
        call.note(f"the record of an unfinished change cannot be read, so nothing was rolled back; it is now {aside}")
        return
    try:
        changed_since = roll_back(changes)
        left = [_keep_copy(entry, number, change) for number, change in enumerate(changed_since, 1)]
    except OSError as error:
        raise Failure(
            f"an unfinished change could not be rolled back: {error.filename}: {error.strerror}. "
            f"Mend that and call again, or delete {entry} to keep the files as they are"
        ) from None
    close(entry, changes)
    if restored := [change.path for change in changes if change.affects_file and change not in changed_since]:
        more = f" and {len(restored) - _NAMED} more" if len(restored) > _NAMED else ""
        call.note(f"rolled back an unfinished change to {', '.join(restored[:_NAMED])}{more}")
    for sentence in left:
        call.note(sentence)


def _keep_copy(entry: str, number: int, change: Change) -> str:
    """Save what a path held before the change, since it will not be put back, and say where."""
    sentence = f"{change.path} has changed since an unfinished change to it, so it was not rolled back"
    if not change.before or is_directory(change.before):
        return sentence
    copy = _kept_path(entry, str(number))
    with open(copy, "wb", opener=_open_private) as file:
        file.write(change.before.data)
    return f"{sentence}; for {_KEPT_DAYS} days, what it held before is in {copy}"


def _kept_path(entry: str, suffix: str) -> str:
    _remove_old_copies()
    directory = f"{directories.state()}/kept"
    os.makedirs(directory, 0o700, exist_ok=True)
    return f"{directory}/{os.path.basename(entry)}.{suffix}"


def _remove_old_copies() -> None:
    with suppress(OSError), os.scandir(f"{directories.state()}/kept") as found:
        for copy in found:
            with suppress(OSError):
                if copy.stat().st_mtime < time.time() - _KEPT_DAYS * 86_400:
                    os.unlink(copy)


def _directory() -> str:
    return f"{directories.state()}/journal"


def _entries() -> list[str]:
    try:
        with os.scandir(_directory()) as found:
            return sorted((entry.path for entry in found if entry.is_file()), reverse=True)
    except OSError:
        return []


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _read_header(file: BinaryIO) -> _Header:
    header: _Header = json.loads(file.readline())
    if header["format"] != _FORMAT:
        raise ValueError("unknown format")
    return header


def _paths(entry: str) -> list[str]:
    """The locks that the maker of `entry` held: those of its files, for directories are not locked."""
    with open(entry, "rb") as file:
        try:
            return [str(path) for path in _read_header(file)["files"]]
        except (ValueError, LookupError, TypeError):
            return []


def _load(entry: str) -> list[Change]:
    with open(entry, "rb") as file:
        changes = _read_header(file)["changes"]
        return [Change(c["path"], _load_node(c["before"], file), _load_node(c["after"], file)) for c in changes]


def _store_node(node: Node | None) -> _StoredNode | None:
    if node is None:
        return None
    xattrs = {name: value.hex() for name, value in node.xattrs.items()}
    owner = list(node.owner) if node.owner else None
    return {"mode": node.mode, "size": len(node.data), "owner": owner, "xattrs": xattrs, "inode": node.inode}


def _load_node(fields: _StoredNode | None, file: BinaryIO) -> Node | None:
    if fields is None:
        return None
    data = file.read(fields["size"])
    if len(data) != fields["size"]:
        raise ValueError("cut short")
    xattrs = {name: bytes.fromhex(value) for name, value in fields["xattrs"].items()}
    owner = (fields["owner"][0], fields["owner"][1]) if fields["owner"] else None
    return Node(fields["mode"], data, owner, xattrs, fields["inode"])
