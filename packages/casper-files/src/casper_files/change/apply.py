"""`casper.fs.apply`: make all the changes of a patch, or none."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_core.system.text import count_lines
from casper_files.change import unseen
from casper_files.change.commit.nodes import MAX_BYTES, Change
from casper_files.change.commit.transaction import transact
from casper_files.change.literal_paths import protected_part, refusal
from casper_files.change.overlay import Overlay
from casper_files.change.patch.model import FilePatch
from casper_files.change.patch.parse import parse
from casper_files.change.plan import Outcome, Plan
from casper_files.change.results import MOST_FILES, add_texts, diff_of
from casper_files.change.text import Text
from casper_files.read import seen
from casper_files.read.locate import locate, mention_shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from casper_files.change.commit.history import Label

    Action = Literal["created", "changed", "unchanged", "deleted", "renamed", "copied"]
    AppliedFile = TypedDict(
        "AppliedFile",
        {
            "action": Action,
            "path": str | None,
            "from": str | None,  # what it was renamed or copied from
            "added": int,
            "removed": int,
            "lines": list[int],  # of the old file, where each hunk's change starts
            "executable": bool | None,  # None unless that changed
            "before": NotRequired[str],
            "after": NotRequired[str],
        },
    )

    class Applied(TypedDict):
        files: list[AppliedFile]
        diff: NotRequired[str]


_MOST_EXPLAINED = 3  # looking for a missing name's likes reads its whole directory


def apply(
    call: Call,
    patch: str,
    *,
    path: str = ".",
    guard: bool = False,
    force: bool = False,
    diff: bool = False,
    texts: int = 0,
    max_bytes: int = MAX_BYTES,
) -> Applied:
    """Apply a unified diff, a git diff or a `*** Begin Patch` envelope to the files under the directory `path`.

    `guard` says that the patch comes from the model, and `force` that it is sure of it.
    """
    outcomes = transact(call, _Apply(call, patch, path, guard and not force, max_bytes), force)
    result: Applied = {"files": [_summary(outcome) for outcome in outcomes]}
    for summary, outcome in zip(result["files"], outcomes[:MOST_FILES], strict=False):
        add_texts(summary, outcome.before, outcome.after, texts)
    if diff:
        result["diff"] = diff_of([(each.file.old, each.file.new, each.before, each.after) for each in outcomes])
    return result


class _Apply:
    """The `Operation` that applies a patch to the files under one directory."""

    def __init__(self, call: Call, patch: str, directory: str, guard: bool, max_bytes: int) -> None:
        self.label: Label = {"tool": "apply"}
        self._call = call
        self._patch = patch
        self._directory = directory
        self._guard = guard
        self._max_bytes = max_bytes

    def prepare(self) -> set[str]:
        self._root = os.path.realpath(locate(self._call, self._directory, quiet=True))
        if not os.path.isdir(self._root):
            raise Failure(
                f"`path` is the directory that the patch's names start from, and {self._directory} is not a directory"
            )
        overlay = Overlay(self._root, self._max_bytes)
        self._files = parse(self._patch, lambda name, line: _has_line(overlay, name, line))
        names = (os.path.join(self._directory, (file.guesses or [file.name])[0]) for file in self._files)
        mention_shell(self._call, [name.removeprefix("./") for name in names], new=True)
        return _named_paths(overlay, self._files)

    def plan(self) -> list[Change]:
        self._missing = 0
        overlay = Overlay(self._root, self._max_bytes)
        self._plan = plan = Plan(overlay, self._files, self._max_bytes, self._explain_missing, self._guard)
        if plan.problems:
            raise Failure("the patch does not apply, so nothing was changed:\n" + "\n".join(plan.problems))
        if self._call.settings.literal_paths:
            self._require_unprotected([change.path for change in plan.changes if change.affects_file])
        if self._guard and plan.unchecked:
            for path, record in seen.recall(self._call, list(plan.unchecked)).items():
                if (node := overlay.original(path)) and node.kind == stat.S_IFREG:
                    plan.notes += unseen.require_seen(record, node, plan.unchecked[path], ", or set `force`")
        self.label["moves"] = plan.moves
        return plan.changes

    def report(self, number: int | None) -> list[Outcome]:
        plan = self._plan
        created = {change.path for change in plan.changes if not change.before} - {new for _, new in plan.moves}
        unseen.follow(self._call, plan.changes, created | plan.unchecked.keys() if self._guard else (), plan.moves)
        for note in plan.notes:
            self._call.note(note)
        return plan.outcomes

    def _require_unprotected(self, paths: list[str]) -> None:
        if path := protected_part(self._root, paths):
            name = os.path.relpath(path, os.path.realpath(self._call.cwd))
            instead = f"send `write` or `edit` with path={jsontext.dumps(name)}, or delete it with `shell`"
            raise refusal(path, f"Leave it out of the patch, and {instead}")

    def _explain_missing(self, name: str) -> str:
        self._missing += 1
        if self._missing > _MOST_EXPLAINED:
            return "it does not exist"
        return _why_missing(self._call, os.path.join(self._directory, name))


def _has_line(overlay: Overlay, name: str, line: str) -> bool:
    try:
        node = overlay.original(overlay.resolve(name, follow=True))
    except Failure:
        return False
    return node is not None and line.strip() in map(str.strip, Text(node.data).string.split("\n"))


def _named_paths(overlay: Overlay, files: list[FilePatch]) -> set[str]:
    """Every path that the patch's names lead to, as links stand today."""
    paths = set()
    for name in {name for file in files for name in file.guesses or (file.old, file.new) if name}:
        with suppress(Failure):
            paths.add(overlay.resolve(name, follow=False))
            paths.add(overlay.resolve(name, follow=True))
    return paths


def _why_missing(call: Call, path: str) -> str:
    """The reason to give for a missing file. A look-alike is never patched, but it helps to hear of one."""
    try:
        found = locate(Call(call.cwd, call.settings, call.caller, call.manifest), path.removeprefix("./"), quiet=True)
    except Failure as failure:
        return str(failure)
    if os.path.lexists(call.absolute(path)):
        return "it is a link that leads nowhere, or an earlier part of the patch removes it"
    return f"it does not exist, though {os.path.relpath(found, call.cwd)!a} does"


def _summary(outcome: Outcome) -> AppliedFile:
    file, before, after = outcome.file, outcome.before, outcome.after
    marks = [mark for hunk in file.hunks for mark, _ in hunk.steps]
    removed = count_lines(Text(before.data).string) if before and file.rewrite else marks.count("-")
    mode_changed = before and after and before.mode & 0o100 != after.mode & 0o100
    action: Action
    if not before or not after:
        action = "created" if after else "deleted"
    elif file.old != file.new:
        action = "copied" if file.copy else "renamed"
    else:
        action = "changed" if mode_changed or before.data != after.data else "unchanged"
    return {
        "action": action,
        "path": file.new or file.old,
        "from": file.old if action in ("copied", "renamed") else None,
        "added": marks.count("+"),
        "removed": removed,
        "lines": outcome.lines if after else [],
        "executable": bool(after.mode & stat.S_IXUSR) if after and mode_changed else None,
    }
