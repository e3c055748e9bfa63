"""`casper.fs.edit`: replace text in a file."""

from __future__ import annotations

import os
import time

from casper_core.change.commit.nodes import MAX_BYTES, Change, read_file, require_size, require_writable
from casper_core.change.commit.transaction import transact
from casper_core.change.match.replacing import Replaced, replace
from casper_core.change.text import Text
from casper_core.errors import Failure
from casper_core.fs.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from casper_core.call import Call

    class Edited(TypedDict):
        action: Literal["changed", "unchanged"]
        replaced: int  # how many matches
        lines: list[int]  # of the matches, each as of its own edit
        diff: NotRequired[str]


_SECONDS = 20


def edit(
    call: Call, path: str, edits: list[dict[str, object]], *, diff: bool = False, max_bytes: int = MAX_BYTES
) -> Edited:
    """Make every edit, each on the result of the one before, or none of them."""
    return transact(call, f"edit {path}", _Edit(call, path, edits, diff, max_bytes))


class _Edit:
    """The `Operation` that makes a list of replacements in one file."""

    def __init__(self, call: Call, name: str, edits: list[dict[str, object]], diff: bool, max_bytes: int) -> None:
        self._call = call
        self._name = name
        self._edits = edits
        self._diff = diff
        self._max_bytes = max_bytes

    def prepare(self) -> set[str]:
        if not self._edits:
            raise Failure("there is nothing to edit: give `old` and `new`, or a list of `edits`")
        total = len(self._edits)
        self._wanted = [_checked(fields, _prefix(number, total)) for number, fields in enumerate(self._edits, 1)]
        self._located = locate(self._call, self._name)
        self._resolved = os.path.realpath(self._located)
        return {self._resolved}

    def plan(self) -> list[Change]:
        name, resolved = self._name, self._resolved
        before = read_file(resolved if os.path.lexists(resolved) else self._located, name, self._max_bytes)
        require_writable(resolved, before, name)
        text = Text(before.data, "".join(old for old, _, _ in self._wanted))
        self._done = _replace_each(text, self._wanted, name, self._max_bytes)
        self._old, self._new = before.data, text.encode(text.string, name)
        require_size(len(self._new), f"the edited {name}", self._max_bytes)
        self._notes = text.remarks(name)
        return [] if self._new == self._old else [Change(resolved, before, before.with_data(self._new))]

    def report(self) -> Edited:
        for note in self._notes:
            self._call.note(note)
        for number, replaced in enumerate(self._done, 1):
            if replaced.mismatch:
                prefix = _prefix(number, len(self._edits))
                self._call.note(f"{prefix}the match was loose: the file has different {replaced.mismatch}")
        result: Edited = {
            "action": "unchanged" if self._new == self._old else "changed",
            "replaced": sum(replaced.count for replaced in self._done),
            "lines": [line for replaced in self._done for line in replaced.lines],
        }
        if self._diff and self._new != self._old:
            from casper_core.change.diff.unified import preview

            result["diff"] = preview(self._name, self._name, self._old, self._new)
        return result


def _replace_each(text: Text, wanted: list[tuple[str, str, bool]], name: str, max_size: int) -> list[Replaced]:
    """Edit `text.string`. It goes on after a miss, so that one reply names them all."""
    # Not a `Deadline`, which would interrupt: an edit that has started is allowed to finish.
    deadline = time.monotonic() + _SECONDS
    done, problems = [], []
    for number, (old, new, every) in enumerate(wanted, 1):
        if time.monotonic() > deadline:
            problems.append(f"stopped before edit {number}, after {_SECONDS} s; send fewer edits at a time")
            break
        try:
            text.string, replaced = replace(text.string, old, new, every, exactly=text.binary, max_size=max_size)
            done.append(replaced)
        except Failure as failure:
            problems.append(f"{_prefix(number, len(wanted))}{failure}")
    if problems:
        raise Failure(f"{name} was not changed: " + ("\n" if len(wanted) > 1 else "") + "\n".join(problems))
    return done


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
