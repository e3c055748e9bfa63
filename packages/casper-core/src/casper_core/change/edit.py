"""`casper.fs.edit`: replace text in a file."""

from __future__ import annotations

import os
import time

from casper_core.change.commit.nodes import MAX_BYTES, Change, read_file, require_size, require_writable
from casper_core.change.commit.transaction import Transaction
from casper_core.change.match.replacing import Replaced, replace
from casper_core.change.text import Text
from casper_core.errors import Failure
from casper_core.fs.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

_SECONDS = 20


def edit(
    call: Call, path: str, edits: list[dict[str, object]], *, diff: bool = False, max_bytes: int = MAX_BYTES
) -> dict[str, object]:
    """Make every edit, each on the result of the one before, or none of them."""
    call.outside_jail(f"edit {path}")
    if not edits:
        raise Failure("there is nothing to edit: give `old` and `new`, or a list of `edits`")
    wanted = [_checked(fields, _prefix(number, len(edits))) for number, fields in enumerate(edits, 1)]
    resolved = os.path.realpath(located := locate(call, path))
    with Transaction(call, [resolved]) as transaction:
        before = read_file(resolved if os.path.lexists(resolved) else located, path, max_bytes)
        require_writable(resolved, before, path)
        text = Text(before.data, "".join(old for old, _, _ in wanted))
        done = _replace_each(text, wanted, path, max_bytes)
        data = text.encode(text.string, path)
        require_size(len(data), f"the edited {path}", max_bytes)
        if data != before.data:
            transaction.commit([Change(resolved, before, before.holding(data))])
    for remark in text.remarks(path):
        call.note(remark)
    for number, replaced in enumerate(done, 1):
        if replaced.forgiven:
            call.note(f"{_prefix(number, len(edits))}the match was loose: the file has different {replaced.forgiven}")
    result: dict[str, object] = {
        "action": "unchanged" if data == before.data else "changed",
        "replaced": sum(replaced.count for replaced in done),
        "lines": [line for replaced in done for line in replaced.lines],
    }
    if diff and data != before.data:
        from casper_core.change.diff.unified import preview

        result["diff"] = preview(path, path, before.data, data)
    return result


def _replace_each(text: Text, wanted: list[tuple[str, str, bool]], name: str, max_size: int) -> list[Replaced]:
    """Edit `text.string`. It goes on after a miss, so that one reply names them all."""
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
    old, new, every = fields.get("old"), fields.get("new"), fields.get("all", False)
    if not old or not isinstance(old, str):
        raise Failure(f"{prefix}`old` must be the text to replace, and not empty; to fill a whole file, use `write`")
    if not isinstance(new, str):
        raise Failure(f'{prefix}`new` must be the text to put in its place; to delete, send ""')
    if not isinstance(every, bool):
        raise Failure(f"{prefix}`all` must be true or false")
    return old, new, every
