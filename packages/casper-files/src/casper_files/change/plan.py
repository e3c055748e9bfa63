"""Working out all that a patch would do, or everything that is wrong with it, before anything is written."""

from __future__ import annotations

import os
import stat
import time
from collections import Counter
from collections.abc import Callable
from copy import copy

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline
from casper_files.change import omissions
from casper_files.change.commit.nodes import Node, is_directory, new_file, require_size, require_writable
from casper_files.change.overlay import Overlay
from casper_files.change.patch.applying import Patcher
from casper_files.change.patch.hunks import is_blank
from casper_files.change.patch.model import FilePatch
from casper_files.change.rewriting import Rewrite
from casper_files.change.text import Text
from casper_files.read.locate import require_no_variable

_SECONDS = 30
_SUBMODULE = 0o160000
_EMPTY_IDS = ("e69de29", "473a0f4")


class Outcome:
    """What becomes of one file."""

    def __init__(self, file: FilePatch, before: Node | None, after: Node | None, lines: list[int]) -> None:
        self.file = file
        self.before = before
        self.after = after
        self.lines = lines


class Plan:
    """The effect of a patch on a directory: its `changes` and `outcomes`, or the `problems` that forbid them."""

    def __init__(
        self,
        overlay: Overlay,
        files: list[FilePatch],
        max_bytes: int,
        explain_missing: Callable[[str], str],
        guard: bool,
    ) -> None:
        self._guard = guard
        self.outcomes: list[Outcome] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.moves: list[list[str]] = []  # each a path and its new one
        self.unchecked: dict[str, str] = {}  # the paths and names of files that go, whatever they hold
        self._overlay = overlay
        self._explain_missing = explain_missing
        self._max_bytes = max_bytes
        self._ends = time.monotonic() + _SECONDS
        # Git's renames all happen at once, so a file may arrive where another has yet to leave.
        self._leaving = Counter(file.old for file in files if _moves(file))
        self._displaced: dict[str, Node] = {}
        for file in self._with_rewrites(files):
            try:
                self._add(self._named(file))
            except Failure as failure:
                self.problems.append(f"{(file.guesses or [file.name])[0]}: {failure}")
        self.problems += [f"{overlay.name(path)}: it exists already" for path in self._displaced]
        self.changes, conflicts = overlay.changes()
        self.problems += conflicts

    def _with_rewrites(self, files: list[FilePatch]) -> list[FilePatch]:
        """`files`, with `*** Delete File: f` and a later `*** Add File: f` as one rewrite, which keeps what f had."""
        mentions = Counter(name for file in files for name in {file.old, file.new})
        merged: list[FilePatch] = []
        deletions: dict[str, FilePatch] = {}
        for file in map(copy, files):
            plain = mentions[file.name] == 2 and not (file.guesses or file.old_mode or file.new_mode)
            if plain and not file.new and not file.hunks:
                deletions[file.name] = file
            elif plain and not file.old and (first := deletions.get(file.name)) and self._leads_to_file(file.name):
                first.new, first.hunks, first.rewrite = file.new, file.hunks, True
                continue
            merged.append(file)
        return merged

    def _leads_to_file(self, name: str) -> bool:
        try:
            return self._is_as_found(self._overlay.resolve(name, follow=True))
        except Failure:
            return False

    def _named(self, file: FilePatch) -> FilePatch:
        """`file` with the reading of its names that fits the directory: `a/f` means `f` if only that exists."""
        if not file.guesses:
            return file
        name = next((guess for guess in file.guesses if file.old and self._exists(guess)), None)
        named = copy(file)
        if name is None and not any(hunk.old or hunk.offset for hunk in file.hunks) and file.new:
            named.old = None  # `@@ -0,0` adds a file, even without /dev/null
        name = name or file.guesses[0]
        named.old, named.new = named.old and name, named.new and name
        return named

    def _exists(self, name: str) -> bool:
        try:
            return self._overlay.get(self._overlay.resolve(name, follow=False)) is not None
        except Failure:
            return os.path.lexists(os.path.join(self._overlay.root, name))  # planning will say what is wrong with it

    def _add(self, file: FilePatch) -> None:
        """Lay one file's part of the patch over the directory."""
        modes = {stat.S_IFMT(mode) for mode in (file.old_mode, file.new_mode) if mode}
        if _SUBMODULE in modes:
            raise Failure("it is a submodule, which only git can change; leave it out of the patch")
        # A change to the text of a link goes to its target, unless git says that it is the link that changes.
        follow = bool(file.old and (file.old == file.new or file.copy)) and stat.S_IFLNK not in modes
        source = self._overlay.resolve(file.old, follow) if file.old else None
        target = self._overlay.resolve(file.new, follow and not file.copy) if file.new else None
        before = self._source(file, source) if source else None
        if file.new and file.new != file.old and not (file.new_mode or file.old_id):  # git's names are real ones
            require_no_variable(self._overlay.root, file.new)
        if file.old_mode and before and stat.S_IFMT(file.old_mode) == stat.S_IFLNK and before.kind != stat.S_IFLNK:
            raise Failure("the patch is for a symbolic link, and this is a file")
        lines: list[int] = []
        after = None
        if before and source and before.kind == stat.S_IFLNK and stat.S_IFLNK not in modes and file.hunks:
            if file.new:
                raise Failure("it is a symbolic link; move it and change its target's text in separate parts")
            self._contents(file, self._source(file, self._overlay.resolve(file.name, follow=True)).data, lines)
        else:
            data = self._contents(file, before.data if before else b"", lines)
            after = self._node(file, before, data) if target else None
        if source and before and after and after.data != before.data and not file.copy and self._is_as_found(source):
            require_writable(source, before, "it")
        if source and source != target and not file.copy and self._displaced.pop(source, None) is None:
            self._overlay.put(source, None)
        if target:
            if target != source or file.copy:
                self._make_room(file, target)
            self._overlay.put(target, after)
        if source and target and _moves(file):
            self.moves.append([source, target])
        blind = file.rewrite or not (file.new or file.hunks or file.old_id)
        if source and blind and before is self._overlay.original(source):
            self.unchecked[source] = file.name
        self.notes += [f"{file.name}: {note}" for note in file.notes]
        self.outcomes.append(Outcome(file, before, after, lines))

    def _is_as_found(self, path: str) -> bool:
        original = self._overlay.original(path)
        return original is not None and original.kind == stat.S_IFREG and original is self._overlay.get(path)

    def _source(self, file: FilePatch, path: str) -> Node:
        """What `file` starts from. A copy takes the original, whatever an earlier part did to it."""
        if _moves(file):
            self._leaving[file.old] -= 1
        earlier = self._overlay.original(path) if file.copy else self._displaced.get(path) if _moves(file) else None
        node = earlier or self._overlay.get(path)
        if node is None:
            raise Failure(self._explain_missing(file.name))
        if is_directory(node):
            raise Failure("it is a directory, not a file")
        return node

    def _make_room(self, file: FilePatch, target: str) -> None:
        """Fail if `target` is taken, unless its file is renamed away later, as when two files swap names."""
        occupant = self._overlay.get(target)
        if occupant is None or is_directory(occupant):
            return
        if self._leaving[file.new] > 0 and target not in self._displaced:
            self._displaced[target] = occupant
        elif file.old:
            raise Failure(f"its new name, {file.new}, exists already; delete that first in the same patch")
        else:
            raise Failure("it exists already; patch it as a change, or replace it with `write`")

    def _contents(self, file: FilePatch, old: bytes, lines: list[int]) -> bytes:
        if file.binary is not None:
            return self._binary_contents(file, old)
        if file.old is None:
            return Text(b"").encode(_added(file), "it")
        if file.rewrite:
            rewrite = Rewrite(_added(file), file.name)
            data = rewrite.encode(old)
            if self._guard:
                rewrite.check_for_omissions()
            self.notes += [f"({file.name} was deleted and added, which rewrites it)", *rewrite.notes]
            return data
        if not file.hunks:
            if file.new is None and old and file.old_id.startswith(_EMPTY_IDS):
                raise Failure("the patch deletes it as an empty file, and it is not empty")
            return old
        text = Text(old, "".join(line for hunk in file.hunks for line in hunk.old + hunk.new))
        if file.new_id and not text.encoding.codec.startswith("utf") and self._is_in_bytes(file, old):
            text = Text(old, raw=True)
        patcher = self._run_hunks(text, file)
        if patcher.problems:
            raise Failure(f"\n{file.name}: ".join(patcher.problems))
        result = patcher.result()
        if file.new is None and result:
            raise Failure("the patch deletes it, but it has lines that the patch does not list; read it again")
        lines += patcher.lines
        data = text.encode(result, "it")
        self.notes += [f"{file.name}: {note}" for note in patcher.notes] + (text.remarks(file.new) if file.new else [])
        for hunk in file.hunks:
            if sum(mark == "-" for mark, _ in hunk.steps) > 2 and not file.old_id and self._guard:
                omissions.require_no_stand_in("".join(hunk.old), "".join(hunk.new), "it")
        return data

    def _run_hunks(self, text: Text, file: FilePatch) -> Patcher:
        """Match the hunks of `file`, in the time that the whole patch has left."""
        patcher = Patcher(text.string, file.hunks)
        if (seconds := self._ends - time.monotonic()) > 0:
            with Deadline(seconds) as deadline:
                patcher.run()
            if not deadline.expired:
                return patcher
        patcher.problems.append(f"time ran out at {patcher.current}; send fewer hunks at once, with true line numbers")
        return patcher

    def _is_in_bytes(self, file: FilePatch, old: bytes) -> bool:
        """Whether what a patch adds to 8-bit text is not to be encoded, as git's name for the result can tell."""
        from casper_files.change.patch.binary import has_id

        text = Text(old, raw=True)
        return has_id(text.encode(self._run_hunks(text, file).result(), "it"), file.new_id)

    def _binary_contents(self, file: FilePatch, old: bytes) -> bytes:
        from casper_files.change.patch.binary import has_id, patched

        if file.old and not has_id(old, file.old_id):
            raise Failure("it is not the binary file that the patch was made from")
        if file.new is None:
            return b""
        if not file.binary:
            raise Failure("the patch says only that it differs; make the patch with `git diff --binary`")
        return patched(old, file.binary, self._max_bytes)

    def _node(self, file: FilePatch, before: Node | None, data: bytes) -> Node:
        require_size(len(data), "the result", self._max_bytes)
        kind = stat.S_IFMT(file.new_mode or 0) or (before.kind if before else stat.S_IFREG)
        if kind == stat.S_IFLNK:
            if not data or b"\0" in data:
                raise Failure("a symbolic link needs a target, without NUL characters")
            return Node(stat.S_IFLNK | 0o777, data.removesuffix(b"\n"))
        node = before.with_data(data) if before and before.kind == kind else new_file(data)
        if file.copy:
            node = Node(node.mode, data)
        if not file.new_mode or bool(file.new_mode & 0o100) == bool(node.mode & 0o100):
            return node
        # Git knows only whether a file is executable, so whoever may read it gains or loses that, and no more.
        return node.with_mode(node.mode | (node.mode & 0o444) >> 2 if file.new_mode & 0o100 else node.mode & ~0o111)


def _moves(file: FilePatch) -> bool:
    return bool(file.old and file.new and file.old != file.new and not file.copy)


def _added(file: FilePatch) -> str:
    steps = [step for hunk in file.hunks for step in hunk.steps]
    for mark, line in steps:
        if mark == "-" or (mark == " " and not is_blank(line)):
            raise Failure(f"every line of a new file must start with `+`, and {line.rstrip()[:80]!r} does not")
    return "".join(line for _, line in steps)
