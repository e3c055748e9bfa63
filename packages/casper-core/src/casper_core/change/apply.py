"""`casper.fs.apply`: make all the changes of a patch, or none."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from casper_core.call import Call
from casper_core.change.commit.nodes import MAX_BYTES, Change
from casper_core.change.commit.transaction import transact
from casper_core.change.overlay import Overlay
from casper_core.change.patch.model import FilePatch
from casper_core.change.patch.parse import parse
from casper_core.change.plan import Outcome, Plan
from casper_core.errors import Failure
from casper_core.fs.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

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
        },
    )

    class Applied(TypedDict):
        files: list[AppliedFile]
        diff: NotRequired[str]


_PREVIEWED = 200


def apply(call: Call, patch: str, *, path: str = ".", diff: bool = False, max_bytes: int = MAX_BYTES) -> Applied:
    """Apply a unified diff, a git diff or a `*** Begin Patch` envelope to the files under the directory `path`."""
    return transact(call, "apply a patch", _Apply(call, patch, path, diff, max_bytes))


class _Apply:
    """The `Operation` that applies a patch to the files under one directory."""

    def __init__(self, call: Call, patch: str, directory: str, diff: bool, max_bytes: int) -> None:
        self._call = call
        self._patch = patch
        self._directory = directory
        self._diff = diff
        self._max_bytes = max_bytes

    def prepare(self) -> set[str]:
        self._root = os.path.realpath(locate(self._call, self._directory))
        if not os.path.isdir(self._root):
            raise Failure(
                f"`path` is the directory that the patch's names start from, and {self._directory} is not a directory"
            )
        self._files = parse(self._patch)
        return _named_paths(Overlay(self._root, self._max_bytes), self._files)

    def plan(self) -> list[Change]:
        def explain_missing(name: str) -> str:
            return _why_missing(self._call, os.path.join(self._directory, name))

        self._plan = Plan(Overlay(self._root, self._max_bytes), self._files, self._max_bytes, explain_missing)
        if self._plan.problems:
            raise Failure("the patch does not apply, so nothing was changed:\n" + "\n".join(self._plan.problems))
        return self._plan.changes

    def report(self) -> Applied:
        for note in self._plan.notes:
            self._call.note(note)
        outcomes = self._plan.outcomes
        result: Applied = {"files": [_summary(outcome) for outcome in outcomes]}
        if self._diff:
            result["diff"] = "".join(map(_preview, outcomes[:_PREVIEWED]))
            if len(outcomes) > _PREVIEWED:
                result["diff"] += f"… {len(outcomes) - _PREVIEWED:,} more files are not shown\n"
        return result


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
        found = locate(Call(call.cwd, call.settings, call.caller), path.removeprefix("./"))
    except Failure as failure:
        return str(failure)
    if os.path.lexists(call.absolute(path)):
        return "it is a link that leads nowhere, or an earlier part of the patch removes it"
    return f"it does not exist, though {os.path.relpath(found, call.cwd)!a} does"


def _summary(outcome: Outcome) -> AppliedFile:
    file, before, after = outcome.file, outcome.before, outcome.after
    marks = [mark for hunk in file.hunks for mark, _ in hunk.steps]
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
        "removed": marks.count("-"),
        "lines": outcome.lines if after else [],
        "executable": bool(after.mode & stat.S_IXUSR) if after and mode_changed else None,
    }


def _preview(outcome: Outcome) -> str:
    from casper_core.change.diff.unified import preview

    old, new = (node.data if node else b"" for node in (outcome.before, outcome.after))
    return preview(outcome.file.old, outcome.file.new, old, new)
