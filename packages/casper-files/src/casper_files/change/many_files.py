"""`casper.fs.edit_all` and `casper.fs.splice`: replace text in many files, as one change."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from casper_core.call import Call
from casper_core.errors import Failure
from casper_files.change import unseen
from casper_files.change.commit.nodes import MAX_BYTES, Change, read_file, require_size, require_writable
from casper_files.change.commit.transaction import transact
from casper_files.change.edit import checked_edits, replace_each
from casper_files.change.literal_paths import protected_part, refusal
from casper_files.change.results import add_texts, diff_of
from casper_files.change.text import Text

if TYPE_CHECKING:
    from casper_files.change.commit.history import Label

_MOST_BYTES = 256 << 20  # of all the files together
_MOST_REMARKS = 5


def edit_all(
    call: Call,
    paths: list[str],
    edits: list[dict[str, object]],
    *,
    encoding: str = "",
    guard: bool = False,
    force: bool = False,
    diff: bool = False,
    texts: int = 0,
    max_bytes: int = MAX_BYTES,
) -> dict[str, Any]:
    """Make each edit wherever it matches exactly in these files. One that matches nowhere stops them all."""
    wanted = checked_edits(edits, paths[0] if paths else "", guard and not force)
    matched: set[str] = set()

    def rewrite(name: str, text: Text) -> int:
        count = 0
        for old, new, _ in wanted:
            if not text.binary and (old in text.string or old in text.string.replace("\r\n", "\n")):
                matched.add(old)
                count += replace_each(call, text, [(old, new, True)], name, max_bytes)[0].count
        return count

    def finish() -> None:
        if missing := [old for old, _, _ in wanted if old not in matched]:
            raise Failure(f"nothing was changed: none of the files has {missing[0][:200]!r}, which must match exactly")

    sample = "".join(old for old, _, _ in wanted)
    operation = _ManyFiles(call, "edit", paths, rewrite, finish, sample, encoding, max_bytes)
    return operation.result(transact(call, operation, force), diff, texts)


def splice(
    call: Call, edits: list[dict[str, Any]], *, tool: str = "edit", force: bool = False, diff: bool = False
) -> dict[str, Any]:
    """Put each `new` in place of the `old` that is at `line` and `column` of `path`, counted before any edit."""
    by_path: dict[str, list[tuple[int, int, str, str]]] = {}
    for edit in edits:
        fields = [edit.get(key) for key in ("path", "line", "column", "old", "new")]
        if [*map(type, fields)] != [str, int, int, str, str] or min(edit["line"], edit["column"]) < 1:
            raise Failure("each edit takes `path`, a `line` and a `column` from 1, `old` and `new`")
        by_path.setdefault(edit["path"], []).append((edit["line"], edit["column"], edit["old"], edit["new"]))

    def rewrite(name: str, text: Text) -> int:
        lines = text.string.split("\n")
        for number, column, old, new in sorted(by_path[name], reverse=True):
            if number > len(lines) or not lines[number - 1].startswith(old, column - 1):
                raise Failure(f"nothing was changed: {name}:{number} is no longer as it was read; try again")
            line = lines[number - 1]
            lines[number - 1] = line[: column - 1] + new + line[column - 1 + len(old) :]
        text.string = "\n".join(lines)
        return len(by_path[name])

    operation = _ManyFiles(call, tool, by_path, rewrite)
    return operation.result(transact(call, operation, force), diff, 0)


class _ManyFiles:
    """The `Operation` in which `rewrite` changes each file's text, and counts its changes. `finish` may then object."""

    def __init__(
        self,
        call: Call,
        tool: str,
        names: Iterable[str],
        rewrite: Callable[[str, Text], int],
        finish: Callable[[], None] = lambda: None,
        sample: str = "",
        encoding: str = "",
        max_bytes: int = MAX_BYTES,
    ) -> None:
        self.label: Label = {"tool": tool}
        self._call, self._rewrite, self._finish = call, rewrite, finish
        self._sample, self._encoding, self._max_bytes = sample, encoding, max_bytes
        self._names = {os.path.realpath(call.absolute(name)): name for name in names}  # a file once, whatever its links

    def prepare(self) -> set[str]:
        return set(self._names)

    def plan(self) -> list[Change]:
        self._changes: list[tuple[Change, int]] = []
        self._remarks: list[str] = []
        total = 0
        for path, name in self._names.items():
            before = read_file(path, name, self._max_bytes)
            if (total := total + len(before.data)) > _MOST_BYTES:
                raise Failure(f"nothing was changed: the files hold over {_MOST_BYTES >> 20} MiB; take fewer at a time")
            text = Text(before.data, self._sample, encoding=self._encoding)
            if (count := self._rewrite(name, text)) and (data := text.encode(text.string, name)) != before.data:
                require_writable(path, before, name)
                require_size(len(data), f"the edited {name}", self._max_bytes)
                self._changes.append((Change(path, before, before.with_data(data)), count))
                self._remarks += text.remarks(name)
        self._finish()
        paths = [change.path for change, _ in self._changes]
        if self._call.settings.literal_paths and (found := protected_part(os.path.realpath(self._call.cwd), paths)):
            raise refusal(found, "Change that file first, with `edit` and its `path`")
        return [change for change, _ in self._changes]

    def report(self, number: int | None) -> int | None:
        unseen.follow(self._call, [change for change, _ in self._changes])
        for remark in self._remarks[:_MOST_REMARKS]:
            self._call.note(remark)
        if len(self._remarks) > _MOST_REMARKS:
            self._call.note("(the other files keep their encodings and line endings too)")
        return number

    def result(self, number: int | None, diff: bool, texts: int) -> dict[str, Any]:
        files: list[Any] = [{"path": self._names[change.path], "replaced": count} for change, count in self._changes]
        for file, (change, _) in zip(files, self._changes, strict=True):
            add_texts(file, change.before, change.after, texts, self._encoding)
        result: dict[str, Any] = {"id": number, "files": files}
        if diff and files:
            sides = [(name := self._names[c.path], name, c.before, c.after) for c, _ in self._changes]
            result["diff"] = diff_of([*sides], self._encoding)
        return result
