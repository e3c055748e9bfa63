"""Adding to the history of changes, from which `undo` takes them back.

The history is one directory for all of a user's projects, with one file for each change, named by its id. An entry is
written before its change, and is pending until that is whole. It holds what each path held before, and in place of
what a file holds after, only the digest. `counter` holds the next id and the total bytes, so that adding an entry
looks at no other.
"""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.system import directories, storage
from casper_core.system.locking import Locked
from casper_files.change.commit import entries
from casper_files.change.commit.nodes import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NotRequired, TypedDict

    from casper_core.call import Call
    from casper_files.change.commit.nodes import Node

    class Label(TypedDict):
        """What an operation has to say of its own changes."""

        tool: str
        moves: NotRequired[list[list[str]]]  # each a path and what it was renamed to
        undoes: NotRequired[int]  # the id that an undo took back
        origin: NotRequired[int]  # the change that this leads back to, through any undos of undos
        redoes: NotRequired[bool]  # whether it brings that change back

    class Header(Label):
        """The first line of an entry."""

        format: int
        time: float
        caller: str
        root: str  # the call's directory, resolved
        policy: dict[str, Any] | None  # the jail that it was made in
        files: dict[str, str]  # each with its stamp before the change, or "" if it did not exist
        links: dict[str, str]  # for the inode of each hard-linked file that it removes, a name that stays
        digest: str | None  # of the contents that follow; None if they were too large to keep


FORMAT = 1
PENDING = ".pending"
KEPT_DAYS = 30
MOST_BYTES_EACH = 32 << 20
MOST_BYTES = 512 << 20
_LEAST_BYTES = 32 << 10  # what an entry counts for at least, which bounds their number
_DAY = 86_400


def directory() -> str:
    return f"{directories.state()}/history"


def digested(node: Node | None) -> Node | None:
    """`node` as an entry holds what comes after a change."""
    return node and node.with_data(storage.sha256(node.data).encode())


def digest(changes: list[Change]) -> str:
    return storage.sha256(b"".join(entries.contents(changes)))


def begin(call: Call, label: Label, changes: list[Change]) -> tuple[int | None, str | None]:
    """Write a pending entry. Return its id, and a note if the change will be beyond `undo`."""
    size = sum(len(change.before.data) for change in changes if change.before)
    fits = size <= MOST_BYTES_EACH
    kept = [Change(change.path, change.before, digested(change.after)) for change in changes] if fits else []
    root = os.path.realpath(call.cwd)
    header: Header = {
        "format": FORMAT,
        **label,
        "time": time.time(),
        "caller": call.caller.key,
        "root": root,
        "policy": call.policy.record() if call.policy else None,
        "files": {
            change.path: change.before.stamp if change.before else "" for change in changes if change.affects_file
        },
        "links": _staying_names(root, changes),
        "digest": digest(kept) if fits else None,
    }
    try:
        number = call.unconfined(_write, entries.encode(header, kept))
    except (Failure, OSError) as error:
        why = f"{directory()}: {error.strerror}" if isinstance(error, OSError) else error
        if "undoes" in label:  # what an undo replaces may exist nowhere else
            raise Failure(f"nothing was taken back, since the history could not be written: {why}") from None
        return None, f"(`undo` cannot take this back, since the history could not be written: {why})"
    if fits:
        return number, None
    limit = f"{MOST_BYTES_EACH >> 20} MiB"
    return number, f"(too large for `undo` to keep: it replaces {size:,} bytes, and the limit is {limit})"


def finish(call: Call, number: int | None, happened: bool) -> None:
    """End an entry's time as pending. If even that fails, its readers tell from the files whether it happened."""
    if number is None:
        return
    entry = f"{directory()}/{number:d}"
    try:
        if happened:
            os.rename(entry + PENDING, entry)
        else:
            os.unlink(entry + PENDING)
    except OSError:
        pass


def names() -> list[tuple[int, str]]:
    """The id and the path of every entry, newest first."""
    folder = directory()
    found = ((name.removesuffix(PENDING), name) for name in storage.names(folder))
    return sorted(((int(number), f"{folder}/{name}") for number, name in found if number.isdecimal()), reverse=True)


def _staying_names(root: str, changes: list[Change]) -> dict[str, str]:
    leaving = {c.before.inode for c in changes if c.before} - {c.after.inode for c in changes if c.after} - {""}
    if not leaving:
        return {}
    from casper_files.change.commit.links import other_names

    return other_names(root, changes, leaving)


def _write(call: Call, pieces: list[bytes]) -> int:
    entries.require_own(call, pieces)
    number = _reserve(directories.make_private(directory()), sum(map(len, pieces)))
    try:
        with open(f"{directory()}/{number}{PENDING}", "xb", opener=entries.open_private) as file:
            file.writelines(pieces)
    except OSError:
        finish(call, number, happened=False)
        raise
    return number


def _reserve(folder: str, size: int) -> int:
    """The id for a new entry of `size` bytes, for which there is then room."""
    size, now = max(size, _LEAST_BYTES), int(time.time())
    with Locked(folder), open(os.open(f"{folder}/counter", os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0) as counter:
        try:
            number, used, swept = map(int, counter.read(100).split())
        except ValueError:
            number = used = swept = 0
        if used + size > MOST_BYTES or not 0 <= now - swept < _DAY:
            (newest, used), swept = _sweep(), now
            number = max(number, newest + 1)
        os.pwrite(counter.fileno(), f"{number + 1} {used + size} {swept}".encode().ljust(100), 0)
    return number


def _sweep() -> tuple[int, int]:
    """Remove old entries, and enough more to put the next sweep far off. Return the newest id and the room used."""
    found, used, full = names(), 0, False
    for _, path in found:
        try:
            status = os.lstat(path)
        except OSError:
            continue
        size = max(status.st_size, _LEAST_BYTES)
        full = full or used + size > MOST_BYTES * 3 // 4
        if full or status.st_mtime < time.time() - KEPT_DAYS * _DAY:
            storage.remove(path)
        else:
            used += size
    return found[0][0] if found else 0, used
