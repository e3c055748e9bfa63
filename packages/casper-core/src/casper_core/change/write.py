"""`casper.fs.write`: give a file new contents."""

from __future__ import annotations

import os

from casper_core.change.commit.nodes import MAX_BYTES, Change, new_file, read_file, require_size, require_writable
from casper_core.change.commit.transaction import Transaction
from casper_core.change.text import Text, count_lines, ending_at, ending_of, without_ending
from casper_core.errors import Failure
from casper_core.system.text import split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def write(
    call: Call, path: str, contents: str, *, raw: bool = False, diff: bool = False, max_bytes: int = MAX_BYTES
) -> dict[str, object]:
    """Create or replace a file. Unless `raw`, one that exists keeps its encoding, its mark and its line endings."""
    call.outside_jail(f"write {path}")
    if os.path.basename(path) in ("", ".", ".."):
        raise Failure(f"{path!r} does not name a file; end the path with the file's name")
    absolute = call.absolute(path)
    resolved = os.path.realpath(absolute)
    with Transaction(call, [resolved]) as transaction:
        # A link under /proc can lead to a pipe that no resolved path names.
        existing = resolved if os.path.lexists(resolved) else absolute if os.path.exists(absolute) else None
        before = read_file(existing, path, max_bytes) if existing else None
        old = before.data if before else b""
        data, notes = _in_the_manner_of(b"" if raw else old, contents, path)
        require_size(len(data), f"the new {path}", max_bytes)
        if before is None:
            transaction.commit([Change(resolved, None, new_file(data))])
        elif data != old:
            require_writable(resolved, before, path)
            transaction.commit([Change(resolved, before, before.holding(data))])
    for note in notes:
        call.note(note)
    action = "created" if before is None else "unchanged" if data == old else "changed"
    result: dict[str, object] = {"action": action, "lines": count_lines(contents), "bytes": len(data)}
    if diff and action != "unchanged":
        from casper_core.change.diff.unified import preview

        result["diff"] = preview(path if before else None, path, old, data)
    return result


def _in_the_manner_of(old: bytes, contents: str, name: str) -> tuple[bytes, list[str]]:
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
