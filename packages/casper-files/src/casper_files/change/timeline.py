"""Reading the history: which changes belong to a project, and which of them have been taken back.

All but `load` read casper's own files, so they run outside the jail.
"""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_files.change.commit import entries, history, layout
from casper_files.change.commit.project import root_of
from casper_files.change.commit.store import Damaged, Stored
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypedDict

    from casper_core.call import Call
    from casper_files.change.commit.nodes import Change

    class Entry(TypedDict):
        """One change, without its contents."""

        id: int
        header: history.Header
        standing: list[str]  # those of its files that have not been taken back


_FIELDS = {"tool", "time", "caller", "root", "policy", "files", "links", "digest"}
_DAMAGED = "(some of the history is damaged, or in the format of a later casper, and was passed over)"


class Timeline:
    """The changes that a call may know of in its project, newest first. It reads no further back than it is asked."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._read: list[Entry] = []
        self._unread = self._entries()
        self.undone: dict[str, dict[str, bool]] = {}  # by change and file, as far as was read. The newest word counts

    def __iter__(self) -> Iterator[Entry]:
        position = 0
        while position < len(self._read) or self._read_one():
            yield self._read[position]
            position += 1

    def _read_one(self) -> bool:
        if entry := next(self._unread, None):
            self._read.append(entry)
        return bool(entry)

    def find(self, number: int) -> Entry | None:
        entry = next((entry for entry in self if entry["id"] <= number), None)
        return entry if entry and entry["id"] == number else None

    def whole(self, entry: Entry) -> list[Entry]:
        """`entry` with the others of its command, which has several if another call looked while it ran."""
        if not (began := entry["header"].get("began")):
            return [entry]
        found = []
        for other in self:
            if other["header"].get("began") == began and other["header"]["caller"] == entry["header"]["caller"]:
                found.append(other)
            elif other["id"] < entry["id"] and other["header"]["time"] < began / 1e9:
                break
        return found

    def _entries(self) -> Iterator[Entry]:
        call, project = self._call, root_of(self._call)
        for number in layout.ids():
            header, pending = header_of(call, number)
            if not header or (pending and not history.has_happened(header)):
                continue
            if header["format"] == 1 and header["time"] < time.time() - layout.KEPT_DAYS * layout.DAY:
                continue
            # A killed undo's files may differ by later work alone, so its change stands. Undoing it twice does no harm.
            for verdict, marks in (
                (True, {} if pending else header.get("undone", {})),
                (False, header.get("redone", {})),
            ):
                for origin, files in marks.items():
                    self.undone[origin] = dict.fromkeys(files, verdict) | self.undone.get(origin, {})
            if _belongs(call, header, project):
                gone = self.undone.get(str(number), {})
                yield {"id": number, "header": header, "standing": [f for f in header["files"] if not gone.get(f)]}


def among(files: list[str], paths: list[str]) -> list[str]:
    """Those of `files` that are at or beneath one of `paths`, or all of them if there are no `paths`."""
    return [file for file in files if beneath(file, paths)] if paths else files


def changed_by_others(call: Call, since: float) -> set[str]:
    """The files that other callers have changed, in any project, from the time `since` on."""
    files: set[str] = set()
    for number in layout.ids():
        if header := header_of(call, number)[0]:
            if header["time"] < since:
                break
            if header["caller"] not in ("", call.caller.key):
                files.update(header["files"])
    return files


def load(call: Call, number: int) -> list[Change]:
    """An entry's changes."""
    return parse(call, call.unconfined(read, number))[1]


def parse(call: Call, entry: bytes) -> tuple[history.Header, list[Change]]:
    try:
        header, changes = jsontext.loads(entry.partition(b"\n")[0]), entries.decode(call, entry)
        if header["format"] == history.FORMAT:
            sound = history.digest(changes) == header["digest"]
        else:
            sound = history.first_digest(changes) == header["digest"]
            for after in filter(None, (change.after for change in changes)):
                after.contents = Stored(call, "", after.data.decode(), 0)
    except (ValueError, LookupError, TypeError):
        sound = False
    if not sound:
        raise Damaged("its record is damaged")
    return header, changes


def read(call: Call, number: int) -> bytes:
    """A whole entry."""
    for path in layout.places(number):
        try:
            with open(path, "rb") as file:
                if not call.policy or jsontext.loads(file.readline())["policy"]:
                    file.seek(0)
                    return file.read()
        except FileNotFoundError:
            pass
    raise Failure(f"change {number} has just left the history")


def header_of(call: Call, number: int) -> tuple[history.Header | None, bool]:
    """An entry's header, or None if it has gone or cannot be understood; and whether it is pending."""
    for path in (places := layout.places(number)):
        pending = path != places[-1]
        try:
            with open(path, "rb") as file:
                fields = jsontext.loads(file.readline())
            if fields["format"] in (1, history.FORMAT) and fields.keys() >= _FIELDS:
                del fields["changes"]
                if "origin" in fields:  # as format 1 has an undo
                    redoes = fields.get("redoes", False)
                    fields["redone" if redoes else "undone"] = {str(fields["origin"]): list(fields["files"])}
                return fields, pending
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError, LookupError, TypeError):
            pass
        if not pending:
            call.note(_DAMAGED)
        break
    return None, False


def _belongs(call: Call, header: history.Header, project: str) -> bool:
    if call.policy and not header["policy"]:  # what was done outside a jail is closed to one
        return False
    if any(beneath(path, [project]) for path in (header["root"], *header["files"])):
        return True
    return header["caller"] == call.caller.key and beneath(os.path.realpath(call.cwd), [header["root"]])
