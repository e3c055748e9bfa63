"""`casper.fs.write`: give a file new contents, or add to its end."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system.text import count_lines
from casper_files.change import unseen
from casper_files.change.commit.nodes import (
    MAX_BYTES,
    Change,
    Node,
    new_file,
    read_file,
    require_size,
    require_writable,
)
from casper_files.change.commit.transaction import transact
from casper_files.change.results import add_extras
from casper_files.change.rewriting import Rewrite
from casper_files.read import seen
from casper_files.read.locate import locate_new

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired

    from casper_core.call import Call
    from casper_files.change.commit.history import Label
    from casper_files.change.results import Extras

    class Written(Extras):
        action: Literal["created", "changed", "unchanged"]
        lines: int  # of the contents
        bytes: int  # of the file
        had: NotRequired[int]  # lines, if it was text


def write(
    call: Call,
    path: str,
    contents: str,
    *,
    append: bool = False,
    guard: bool = False,
    force: bool = False,
    encoding: str = "",
    raw: bool = False,
    diff: bool = False,
    texts: int = 0,
    max_bytes: int = MAX_BYTES,
) -> Written:
    """Create or replace a file. Unless `raw`, one that exists keeps its encoding, its mark and its line endings.

    `guard` says that the contents come from the model, and `force` that it is sure of them.
    """
    operation = _Write(call, path, Rewrite(contents, path, append, raw, encoding), guard, force, max_bytes)
    result = transact(call, operation, force)
    for change in operation.changes:
        add_extras(result, change, path, diff, texts, encoding if append else "")
    return result


class _Write:
    """The `Operation` that gives one file new contents."""

    def __init__(self, call: Call, name: str, rewrite: Rewrite, guard: bool, force: bool, max_bytes: int) -> None:
        self.label: Label = {"tool": "write"}
        self._call = call
        self._name = name
        self._rewrite = rewrite
        self._guard = guard
        self._force = force
        self._max_bytes = max_bytes

    def prepare(self) -> set[str]:
        if os.path.basename(self._name) in ("", ".", ".."):
            raise Failure(f"{self._name!r} does not name a file; end the path with the file's name")
        self._absolute = locate_new(self._call, self._name)
        self._resolved = os.path.realpath(self._absolute)
        return {self._resolved}

    def plan(self) -> list[Change]:
        path, rewrite = self._resolved, self._rewrite
        before = self._read()
        data = rewrite.encode(before.data if before else b"")
        require_size(len(data), f"the new {self._name}", self._max_bytes)
        if before is None:
            self._change = Change(path, None, new_file(data))
        else:
            self._change = Change(path, before, before.with_data(data), rewrite.append and data.startswith(before.data))
        self._size = len(data)
        self.changes = [] if before and data == before.data else [self._change]
        if before and self.changes:
            require_writable(path, before, self._name)
            if self._guard and not self._force and not rewrite.append:
                record = seen.recall(self._call, [path]).get(path)
                rewrite.notes += unseen.require_seen(record, before, self._name, ", or set `force` to replace it")
                rewrite.check_for_omissions()
        return self.changes

    def report(self, number: int | None) -> Written:
        before, rewrite = self._change.before, self._rewrite
        known = self._guard and not (before and rewrite.append)
        unseen.follow(self._call, [self._change], [self._resolved] if known else [])
        for note in rewrite.notes:
            self._call.note(note)
        result: Written = {
            "action": "created" if before is None else "changed" if self.changes else "unchanged",
            "lines": count_lines(rewrite.contents),
            "bytes": self._size,
        }
        if before and not rewrite.old.binary:
            result["had"] = count_lines(rewrite.old.string)
        return result

    def _read(self) -> Node | None:
        if os.path.lexists(self._resolved):
            return read_file(self._resolved, self._name, self._max_bytes)
        if os.path.exists(self._absolute):  # a link under /proc can lead to a pipe that no resolved path names
            return read_file(self._absolute, self._name, self._max_bytes)
        return None
