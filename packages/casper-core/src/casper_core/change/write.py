"""`casper.fs.write`: give a file new contents."""

from __future__ import annotations

import os

from casper_core.change.commit.nodes import MAX_BYTES, Change, Node, new_file, read_file, require_size, require_writable
from casper_core.change.commit.transaction import transact
from casper_core.change.text import Text
from casper_core.errors import Failure
from casper_core.system.text import count_lines, ending_at, ending_of, split_lines, without_ending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from casper_core.call import Call

    class Written(TypedDict):
        action: Literal["created", "changed", "unchanged"]
        lines: int  # of the contents
        bytes: int  # of the file
        diff: NotRequired[str]


def write(
    call: Call, path: str, contents: str, *, raw: bool = False, diff: bool = False, max_bytes: int = MAX_BYTES
) -> Written:
    """Create or replace a file. Unless `raw`, one that exists keeps its encoding, its mark and its line endings."""
    return transact(call, f"write {path}", _Write(call, path, contents, raw, diff, max_bytes))


class _Write:
    """The `Operation` that gives one file new contents."""

    def __init__(self, call: Call, name: str, contents: str, raw: bool, diff: bool, max_bytes: int) -> None:
        self._call = call
        self._name = name
        self._contents = contents
        self._raw = raw
        self._diff = diff
        self._max_bytes = max_bytes

    def prepare(self) -> set[str]:
        if os.path.basename(self._name) in ("", ".", ".."):
            raise Failure(f"{self._name!r} does not name a file; end the path with the file's name")
        self._absolute = self._call.absolute(self._name)
        self._resolved = os.path.realpath(self._absolute)
        return {self._resolved}

    def plan(self) -> list[Change]:
        self._before = before = self._read()
        model = before.data if before and not self._raw else b""
        self._data, self._notes = _encode_like(model, self._contents, self._name)
        require_size(len(self._data), f"the new {self._name}", self._max_bytes)
        if before is None:
            return [Change(self._resolved, None, new_file(self._data))]
        if self._data == before.data:
            return []
        require_writable(self._resolved, before, self._name)
        return [Change(self._resolved, before, before.with_data(self._data))]

    def report(self) -> Written:
        for note in self._notes:
            self._call.note(note)
        before, data = self._before, self._data
        result: Written = {
            "action": "created" if before is None else "unchanged" if data == before.data else "changed",
            "lines": count_lines(self._contents),
            "bytes": len(data),
        }
        if self._diff and result["action"] != "unchanged":
            from casper_core.change.diff.unified import preview

            result["diff"] = preview(self._name if before else None, self._name, before.data if before else b"", data)
        return result

    def _read(self) -> Node | None:
        if os.path.lexists(self._resolved):
            return read_file(self._resolved, self._name, self._max_bytes)
        if os.path.exists(self._absolute):  # a link under /proc can lead to a pipe that no resolved path names
            return read_file(self._absolute, self._name, self._max_bytes)
        return None


def _encode_like(old: bytes, contents: str, name: str) -> tuple[bytes, list[str]]:
    """`contents` in the encoding and line endings of the file that holds `old`, and the notes to add."""
    text = Text(old, contents)
    notes = text.remarks(name)
    if not text.binary and "\r\n" in text.string and "\n" in contents and "\r\n" not in contents:
        contents = _with_endings_of(text.string, contents)
        notes.append(f"kept the CRLF line endings of {name}")
    return text.encode(contents, name), notes


def _with_endings_of(old: str, new: str) -> str:
    """`new`, whose lines end in LF, with each line ended as it was in `old`, or as the line that it replaces."""
    if old.count("\r\n") == old.count("\n"):
        return new.replace("\n", "\r\n")

    from casper_core.change.diff.alignment import differences

    a, b = split_lines(old), split_lines(new)
    sources: list[int] = []
    done = 0
    for start, end, new_start, new_end in differences([*map(without_ending, a)], [*map(without_ending, b)]):
        sources += range(done, start)
        sources += (max(min(start + n, end - 1), 0) for n in range(new_end - new_start))
        done = end
    sources += range(done, len(a))
    endings = [ending_of(line) or ending_at(old, len(old)) for line in a]
    return "".join(line.replace("\n", endings[source]) for line, source in zip(b, sources, strict=True))
