"""Adding to the history of changes, from which `undo` takes them back.

The history is one directory for all of a user's projects, with one file for each change, named by its id. An entry is
written before its change, and waits in `pending` until that is whole. It holds what each path held before and after,
or for larger contents their digest in the project's `store`.
"""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.system import directories, storage
from casper_files.change.commit import entries, layout
from casper_files.change.commit.nodes import Change, listed, stamp_now
from casper_files.change.commit.project import Project, history_directory, key_of, root_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NotRequired, TypedDict

    from casper_core.call import Call
    from casper_files.change.commit.nodes import Node

    Files = dict[str, list[str]]  # by the id of a change, as text

    class Label(TypedDict):
        """What an operation has to say of its own changes."""

        tool: str
        moves: NotRequired[list[list[str]]]  # each a path and what it was renamed to
        undoes: NotRequired[int]  # the oldest id that an undo took back
        undone: NotRequired[Files]  # what stands no longer, of changes that are not undos
        redone: NotRequired[Files]  # what stands again

    class Maker(TypedDict):
        """Who made a change, and where."""

        caller: str  # empty for nobody
        root: str  # the call's directory, resolved
        policy: dict[str, Any] | None  # the jail that it was made in
        command: NotRequired[str]  # for a change that was found by comparing, and not made by casper
        began: NotRequired[int]  # when that command did. It is the same in each of its entries
        overlapped: NotRequired[bool]  # whether another caller's command was running too

    class Command(Maker):
        tool: str

    class Header(Label, Maker):
        """The first line of an entry."""

        format: int
        time: float
        project: NotRequired[str]  # its key
        files: dict[str, str]  # each with the stamp of what it led to before the change, or ""
        links: dict[str, str]  # for the inode of each hard-linked file that it removes, a name that stays
        appends: NotRequired[bool]
        digest: str | None  # of the changes. In format 1, None if they were too large to keep


FORMAT = 3  # 1 has only the digest of what a file holds after. 2 is left out, since it is a journal's


def digest(changes: list[Change]) -> str:
    return storage.sha256(b"".join(entries.encode({}, changes)))


def first_digest(changes: list[Change]) -> str:
    """As format 1 has it."""
    return storage.sha256(b"".join(entries.contents(changes)))


def maker(call: Call) -> Maker:
    policy = call.policy.record() if call.policy else None
    return {"caller": call.caller.key, "root": os.path.realpath(call.cwd), "policy": policy}


def compose(label: Label, made_by: Maker, key: str, changes: list[Change], links: dict[str, str]) -> list[bytes]:
    header: Header = {
        "format": FORMAT,
        **label,
        **made_by,
        "time": time.time(),
        "project": key,
        "files": {c.path: c.before.stamp if c.before else stamp_now(c.path) for c in listed(changes)},
        "links": links,
        "appends": any(change.appends for change in changes),
        "digest": digest(changes),
    }
    return entries.encode(header, changes)


def begin(call: Call, label: Label, changes: list[Change], force: bool) -> int | None:
    """Write a pending entry, and return its id. If that cannot be, only `force` lets the change go on."""
    key, made_by = key_of(root_of(call)), maker(call)
    pieces: dict[str, bytes] = {}

    def kept(node: Node | None) -> Node | None:
        if not node or not isinstance(node.contents, bytes) or node.size <= entries.MOST_INLINE:
            return node
        from casper_files.change.commit.store import Stored, cut

        return node.kept_as(Stored(call, key, cut(node.data, pieces), node.size))

    stored = [Change(change.path, kept(change.before), kept(change.after), change.appends) for change in changes]
    entry = compose(label, made_by, key, stored, _staying_names(made_by["root"], changes))
    try:
        return call.unconfined(_write, key, entry, pieces)
    except (Failure, OSError) as error:
        why = f"the history could not be written: {reason(error)}"
    if "undoes" in label:  # what an undo replaces may exist nowhere else
        raise Failure(f"nothing was taken back, since {why}")
    if not force:
        raise Failure(f"nothing was changed, since {why}. Mend that, or set `force` to go on with no way back")
    call.note(f"(`undo` cannot take this back, since {why})")
    return None


def reason(error: Failure | OSError) -> str:
    return f"{history_directory()}: {error.strerror}" if isinstance(error, OSError) else str(error)


def finish(call: Call, number: int | None, happened: bool) -> None:
    """End an entry's time as pending. If even that fails, the next call tells from the files whether it happened."""
    if number is None:
        return
    *pending, final = layout.places(number)
    for path in pending if happened else (*pending, final):
        try:
            os.rename(path, final) if happened else os.unlink(path)
        except OSError:
            pass


def discard(call: Call, number: int) -> None:
    """Set a damaged entry aside, so that it does not stand before the earlier ones for good."""
    from casper_files.change.commit import kept

    kept.move(layout.places(number)[-1])


def has_happened(header: Header) -> bool:
    """Whether the maker of a pending entry got as far as its files."""
    return "command" in header or any(stamp_now(path) != stamp for path, stamp in header["files"].items())


def add(project: Project, entry: list[bytes], more: int = 0) -> int:
    """Write a pending entry, for which the project's store grew by `more` bytes, and return its id."""
    project.make()
    os.makedirs(layout.pending_directory(), 0o700, exist_ok=True)
    now = int(time.time())
    with layout.Room(project) as room:
        number, swept = layout.counter()
        if any(map(os.path.lexists, layout.places(number))):
            number = max(layout.ids()) + 1
        due = not 0 <= now - swept < layout.DAY
        room.used += more + max(sum(map(len, entry)), layout.LEAST_BYTES)
        # Made before the counter moves, so that every id below the counter is one that a reader can find.
        os.close(entries.open_private(path := layout.places(number)[0], os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        try:
            layout.overwrite(f"{history_directory()}/counter", number + 1, now if due else swept)
        except OSError:
            storage.remove(path)
            raise
    try:
        with open(path, "r+b") as file:
            file.writelines(entry)
    except OSError:
        storage.remove(path)
        raise
    if due and number > 1:
        from casper_files.change.commit.eviction import expire

        expire()
    return number


def make_room(project: Project) -> None:
    room = layout.Room(project)
    if room.used > layout.MOST_BYTES + room.largest:
        from casper_files.change.commit.eviction import evict

        evict(project.key)


def _staying_names(root: str, changes: list[Change]) -> dict[str, str]:
    leaving = {c.before.inode for c in changes if c.before} - {c.after.inode for c in changes if c.after} - {""}
    if not leaving:
        return {}
    from casper_files.change.commit.links import other_names

    return other_names(root, changes, leaving)


def _write(call: Call, key: str, entry: list[bytes], pieces: dict[str, bytes]) -> int:
    entries.require_own(call, entry)
    directories.make_private(history_directory())
    project = Project(key)
    if pieces:
        from casper_files.change.commit.store import Store

        with project:
            number = add(project, entry, Store.of(key, fresh=True).add(pieces.items()))
    else:
        number = add(project, entry)
    make_room(project)
    return number
