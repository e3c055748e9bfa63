"""Unified diffs, with or without git's headers.

A hunk runs to the next header, whatever its counts say. They only decide what the lines cannot: whether a line that
looks like a header is one, and where prose starts.
"""

from __future__ import annotations

import re

from casper_core.errors import Failure
from casper_files.change.patch import names
from casper_files.change.patch.extent import body_of, closer_of, counted_end, require_prose
from casper_files.change.patch.hunks import counts, read_hunk
from casper_files.change.patch.model import FilePatch

_COMMIT = re.compile(r"(?:(?:From|commit) [0-9a-f]{40}|From: ).*\n[A-Z][\w-]*: ")
_BOUNDARY = re.compile(r"@@|diff --(?:git|cc|combined) |\*\*\* (?:Begin Patch|\w+ File:)")
_GIT_FIELD = re.compile(
    r"(old mode|new mode|deleted file mode|new file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) "
)
_BINARY_LINE = re.compile(r"(?:literal \d+|delta \d+|[A-Za-z][!-~]{5,65}|)$")


def read_diffs(lines: list[str]) -> list[FilePatch]:
    return _Reader(lines).read()


class _Reader:
    """A cursor over the lines of a diff, which reads them file by file."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._at = 0
        self._closers: list[str] = []
        self._from_git = False

    def read(self) -> list[FilePatch]:
        files: list[FilePatch] = []
        in_a_message = False  # a commit's, where anything may be said
        while line := self._line(self._at):
            if line.startswith(("diff --cc ", "diff --combined ", "@@@ ")):
                raise Failure("a merge's combined diff cannot be applied; make one against a single parent")
            if line.startswith("diff --git ") or self._is_header(self._at):
                files.append(self._git_file() if line.startswith("diff") else self._plain_file())
                in_a_message = False
            elif line.startswith("@@") and files and not in_a_message:
                self._read_hunks(files[-1])  # the same file, after a remark
            else:
                in_a_message = in_a_message or self._opens_a_commit(self._at)
                if line.startswith("@@ -") or not in_a_message:
                    self._pass_over(line)
                self._at += 1
        return files

    def _pass_over(self, line: str) -> None:
        require_prose(line, self._at + 1)
        if line.rstrip() in self._closers:
            self._closers.remove(line.rstrip())
        elif (closer := closer_of(line)) and closer not in self._closers:
            self._closers = [*self._closers[-1:], closer]  # a here-document may be in a fence

    def _opens_a_commit(self, at: int) -> bool:
        return bool(_COMMIT.match(self._line(at) + self._line(at + 1)))

    def _line(self, at: int) -> str:
        return self._lines[at] if at < len(self._lines) else ""

    def _is_header(self, at: int) -> bool:
        return self._line(at).startswith("--- ") and self._line(at + 1).startswith("+++ ")

    def _sides(self, at: int) -> tuple[str | None, str | None]:
        return names.side(self._lines[at]), names.side(self._lines[at + 1])

    def _plain_file(self) -> FilePatch:
        start, self._from_git = self._at, False
        old, new = self._sides(start)
        if not (old or new) or "" in (old, new):
            raise Failure(f"lines {start + 1} and {start + 2} of the patch must name a file")
        file = FilePatch(old, new)
        self._at += 2
        self._read_hunks(file)
        file.guesses = names.readings(old, new)
        if old and new:
            if not file.hunks:
                raise Failure(
                    f"the patch has no hunks for {file.guesses[0]}; put `@@` and the lines to change under it"
                )
            if names.is_from_the_epoch(self._lines[start]) and not file.hunks[0].old:
                file.old = None
            elif names.is_from_the_epoch(self._lines[start + 1]) and not file.hunks[0].new:
                file.new = None
        return file

    def _git_file(self) -> FilePatch:
        start, self._from_git = self._at, True
        pair = names.git_pair(self._lines[start])
        self._at += 1
        fields = {}
        while found := _GIT_FIELD.match(line := self._line(self._at)):
            fields[found[1]] = line[found.end() :].rstrip("\r\n")
            self._at += 1
        added, deleted = "new file mode" in fields, "deleted file mode" in fields
        # A part that needs no hunks may be followed by the plain diff of another file.
        moved = [names.unquoted(fields.get(f"rename {end}") or fields.get(f"copy {end}", "")) for end in ("from", "to")]
        whole = added or deleted or "new mode" in fields or any(moved)
        if headed := self._is_header(self._at) and not (whole and self._names_none_of({*(pair or ()), *moved})):
            old, new = self._sides(self._at)
            added, deleted = added or old is None, deleted or new is None
            pair = (old, new) if old and new else pair
            self._at += 2
        old, new = names.without_prefixes(*pair) if pair else ("", "")
        old, new = moved[0] or old, moved[1] or new
        if not (old and new) or (added and deleted):
            raise Failure(
                f"cannot tell which file line {start + 1} of the patch means; write `diff --git a/FILE b/FILE`"
            )
        file = FilePatch(None if added else old, None if deleted else new)
        file.copy = "copy from" in fields
        ids, _, mode = fields.get("index", "").partition(" ")
        file.old_id, _, file.new_id = ids.partition("..")
        file.old_mode = _mode(fields.get("old mode") or fields.get("deleted file mode") or mode)
        file.new_mode = _mode(fields.get("new mode") or fields.get("new file mode") or "")
        if self._line(self._at).startswith(("GIT binary patch", "Binary files ")):
            file.binary = self._binary_lines()
        elif headed or self._line(self._at).startswith("@@"):
            self._read_hunks(file)
        if old == new and not (file.hunks or added or deleted or file.new_mode) and file.binary is None:
            raise Failure(f"the patch has no hunks for {old}; put `@@` and the lines to change under it")
        return file

    def _names_none_of(self, known: set[str]) -> bool:
        spellings = {spelling for name in self._sides(self._at) if name for spelling in (name, name[2:], f"b/{name}")}
        return spellings.isdisjoint(known - {""})

    def _binary_lines(self) -> list[str]:
        self._at = start = self._at + 1
        if self._lines[start - 1].startswith("GIT"):
            while self._line(self._at) and _BINARY_LINE.match(self._line(self._at)):
                self._at += 1
        return [line.rstrip() for line in self._lines[start : self._at]]

    def _read_hunks(self, file: FilePatch) -> None:
        while True:
            headers = []
            while self._line(self._at).startswith("@@"):
                headers.append(self._lines[self._at])
                self._at += 1
            if body := self._body(file, headers):
                file.hunks.append(read_hunk(headers, body))
            elif headers:
                raise Failure(f"the hunk at line {self._at} of the patch is empty; it may have been cut short")
            if not self._line(self._at).startswith("@@"):
                return

    def _body(self, file: FilePatch, headers: list[str]) -> list[str]:
        announced = counts(headers[-1]) if headers else None
        counted = counted_end(self._lines, self._at, *announced) if announced else None
        end = self._at
        while self._line(end) and not self._ends_hunk(end, counted):
            end += 1
        before_a_file = self._line(end).startswith(("--- ", "diff "))
        body, guess = body_of(self._lines[self._at : end], announced, self._closers, before_a_file=before_a_file)
        if not (headers or any(line[0] in "+-" for line in body)):
            return []
        self._at += len(body)
        if guess:
            file.notes.append(f"the text from {guess[:60]!r} on was taken for a remark, not for part of the hunk")
        return body

    def _ends_hunk(self, at: int, counted: int | None) -> bool:
        """Whether the line at `at` starts something new. `counted` is where the hunk's counts say that it ends.

        `--- a/f` above `+++ b/f` and `@@` is a header. Within the counts, `--- old` above `+++ new` changes an SQL
        comment.
        """
        line = self._lines[at]
        if line[0] not in " +-":
            return bool(_BOUNDARY.match(line)) or self._opens_a_commit(at)
        if not self._is_header(at):
            return False
        # It could as well remove a line that starts with `-- ` and add one that starts with `++ `.
        old, new = self._sides(at)
        plausible = old is None or new is None or len(set(names.without_prefixes(old, new))) == 1
        opens = self._line(at + 2).startswith("@@")
        if counted is not None and at < counted:
            return opens and plausible and not self._from_git
        return opens or plausible or at == counted


def _mode(text: str) -> int | None:
    if not (text := text.strip()):
        return None
    if not re.fullmatch(r"(?:100|0)?[0-7]{3}|120000|160000", text):
        raise Failure(f"{text[:20]!r} is not a mode that a patch can give; use 100644, 100755 or 120000")
    return int(text, 8)
