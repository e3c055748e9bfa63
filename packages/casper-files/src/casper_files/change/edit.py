"""`casper.fs.edit`: replace text in a file."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_files.change import unseen
from casper_files.change.commit.nodes import MAX_BYTES, Change, read_file, require_size, require_writable
from casper_files.change.commit.transaction import transact
from casper_files.change.match.replacing import Replaced, replace
from casper_files.change.results import add_extras
from casper_files.change.text import Text
from casper_files.read.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from casper_core.call import Call
    from casper_files.change.commit.history import Label
    from casper_files.change.results import Extras

    class Edited(Extras):
        action: Literal["changed", "unchanged"]
        replaced: int  # how many matches
        lines: list[int]  # of the matches, each as of its own edit


_SECONDS = 20


def edit(
    call: Call,
    path: str,
    edits: list[dict[str, object]],
    *,
    encoding: str = "",
    guard: bool = False,
    force: bool = False,
    diff: bool = False,
    texts: int = 0,
    max_bytes: int = MAX_BYTES,
) -> Edited:
    """Make every edit, each on the result of the one before, or none of them.

    `guard` says that the text comes from the model, and `force` that it is sure of it.
    """
    operation = _Edit(call, path, checked_edits(edits, path, guard and not force), encoding, max_bytes)
    result = transact(call, operation, force)
    for change in operation.changes:
        add_extras(result, change, path, diff, texts, encoding)
    return result


class _Edit:
    """The `Operation` that makes a list of replacements in one file."""

    def __init__(
        self, call: Call, name: str, edits: list[tuple[str, str, bool]], encoding: str, max_bytes: int
    ) -> None:
        self.label: Label = {"tool": "edit"}
        self._call = call
        self._name = name
        self._wanted = edits
        self._encoding = encoding
        self._max_bytes = max_bytes

    def prepare(self) -> set[str]:
        self._located = locate(self._call, self._name)
        self._resolved = os.path.realpath(self._located)
        return {self._resolved}

    def plan(self) -> list[Change]:
        name, resolved = self._name, self._resolved
        before = read_file(resolved if os.path.lexists(resolved) else self._located, name, self._max_bytes)
        require_writable(resolved, before, name)
        text = Text(before.data, "".join(old for old, _, _ in self._wanted), encoding=self._encoding)
        self._done = replace_each(self._call, text, self._wanted, name, self._max_bytes)
        data = text.encode(text.string, name)
        require_size(len(data), f"the edited {name}", self._max_bytes)
        self._notes = text.remarks(name)
        self.changes = [] if data == before.data else [Change(resolved, before, before.with_data(data))]
        return self.changes

    def report(self, number: int | None) -> Edited:
        unseen.follow(self._call, self.changes)
        for note in self._notes:
            self._call.note(note)
        for place, (replaced, (old, new, _)) in enumerate(zip(self._done, self._wanted, strict=True), 1):
            prefix = _prefix(place, len(self._wanted))
            if replaced.mismatch:
                self._call.note(f"{prefix}the match was loose: the file has different {replaced.mismatch}")
            if replaced.remark:
                self._call.note(f"{prefix}{replaced.remark}")
            if old.count("\n") > 1:  # a few lines are not worth standing in for
                from casper_files.change.omissions import warnings

                for warning in warnings(old, new, self._name):
                    self._call.note(warning)
        return {
            "action": "changed" if self.changes else "unchanged",
            "replaced": sum(replaced.count for replaced in self._done),
            "lines": [line for replaced in self._done for line in replaced.lines],
        }


def replace_each(
    call: Call, text: Text, wanted: list[tuple[str, str, bool]], name: str, max_size: int
) -> list[Replaced]:
    """Edit `text.string`. It goes on after a miss, so that one reply names them all."""
    # Not a `Deadline`, which would interrupt: an edit that has started is allowed to finish.
    deadline = time.monotonic() + _SECONDS
    done, problems = [], []
    for number, (old, new, every) in enumerate(wanted, 1):
        if time.monotonic() > deadline:
            problems.append(f"stopped before edit {number}, after {_SECONDS} s; send fewer edits at a time")
            break
        try:
            if name.endswith(".ipynb") and not text.binary:
                from casper_files.change import cells

                shown = call.settings.compact
                text.string, replaced = cells.replace(text.string, old, new, every, shown=shown, max_size=max_size)
            else:
                text.string, replaced = replace(text.string, old, new, every, exactly=text.binary, max_size=max_size)
            done.append(replaced)
        except Failure as failure:
            problems.append(f"{_prefix(number, len(wanted))}{failure}")
    if problems:
        raise Failure(f"{name} was not changed: " + ("\n" if len(wanted) > 1 else "") + "\n".join(problems))
    return done


def checked_edits(edits: list[dict[str, object]], name: str, guard: bool) -> list[tuple[str, str, bool]]:
    """Each edit's `old`, `new` and `all`. With `guard`, a `new` may not stand in for some of its `old`."""
    if not edits:
        raise Failure("there is nothing to edit: give `old` and `new`, or a list of `edits`")
    wanted = [_checked(fields, _prefix(number, len(edits))) for number, fields in enumerate(edits, 1)]
    for old, new, _ in wanted:
        if guard and old.count("\n") > 1:
            from casper_files.change.omissions import require_no_stand_in

            require_no_stand_in(old, new, name)
    return wanted


def _prefix(number: int, total: int) -> str:
    return f"edit {number}: " if total > 1 else ""


def _checked(fields: dict[str, object], prefix: str) -> tuple[str, str, bool]:
    """One edit's `old`, `new` and `all`, or a failure that says which is wrong."""
    old, new, every = fields.get("old"), fields.get("new"), fields.get("all", False)
    if not old or not isinstance(old, str):
        raise Failure(f"{prefix}`old` must be the text to replace, and not empty; to fill a whole file, use `write`")
    if not isinstance(new, str):
        raise Failure(f'{prefix}`new` must be the text to put in its place; to delete, send ""')
    if not isinstance(every, bool):
        raise Failure(f"{prefix}`all` must be true or false")
    return old, new, every
