"""`casper.fs.apply`: make all the changes of a patch, or none."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from casper_core.call import Call
from casper_core.change.commit.nodes import MAX_BYTES
from casper_core.change.commit.transaction import Transaction
from casper_core.change.patch.model import FilePatch
from casper_core.change.patch.parse import parse
from casper_core.change.plan import Outcome, Plan
from casper_core.change.tree import Tree
from casper_core.errors import Failure
from casper_core.fs.locate import locate

_ATTEMPTS = 5
_PREVIEWED = 200


def apply(
    call: Call, patch: str, *, path: str = ".", diff: bool = False, max_bytes: int = MAX_BYTES
) -> dict[str, object]:
    """Apply a unified diff, a git diff or a `*** Begin Patch` envelope to the files under the directory `path`."""
    call.outside_jail("apply a patch")
    root = os.path.realpath(locate(call, path))
    if not os.path.isdir(root):
        raise Failure(f"`path` is the directory that the patch's names start from, and {path} is not a directory")
    files = parse(patch)
    locked = _named_paths(Tree(root, max_bytes), files)
    for _ in range(_ATTEMPTS):
        with Transaction(call, locked) as transaction:
            tree = Tree(root, max_bytes)
            plan = Plan(tree, files, max_bytes, lambda name: _why_missing(call, os.path.join(path, name)))
            if plan.problems:
                raise Failure("the patch does not apply, so nothing was changed:\n" + "\n".join(plan.problems))
            touched = {change.path for change in plan.changes if change.is_of_a_file}
            if touched <= locked:
                transaction.commit(plan.changes)
                return _report(call, plan, diff)
        locked |= touched  # links that the patch itself changes led elsewhere
    raise Failure("the links that lead to the patch's files keep changing; nothing was changed, so try again")


def _named_paths(tree: Tree, files: list[FilePatch]) -> set[str]:
    paths = set()
    for name in {name for file in files for name in file.guesses or (file.old, file.new) if name}:
        with suppress(Failure):
            paths.add(tree.resolve(name, follow=False))
            paths.add(tree.resolve(name, follow=True))
    return paths


def _why_missing(call: Call, path: str) -> str:
    """A patch is never applied to a look-alike, but it helps to hear of one."""
    try:
        found = locate(Call(call.cwd, call.settings, call.caller), path.removeprefix("./"))
    except Failure as failure:
        return str(failure)
    if os.path.lexists(call.absolute(path)):
        return "it is a link that leads nowhere, or an earlier part of the patch removes it"
    return f"it does not exist, though {os.path.relpath(found, call.cwd)!a} does"


def _report(call: Call, plan: Plan, diff: bool) -> dict[str, object]:
    for note in plan.notes:
        call.note(note)
    result: dict[str, object] = {"files": [_summary(outcome) for outcome in plan.outcomes]}
    if diff:
        more = len(plan.outcomes) - _PREVIEWED
        shown = "".join(map(_preview, plan.outcomes[:_PREVIEWED]))
        result["diff"] = shown + (f"… {more:,} more files are not shown\n" if more > 0 else "")
    return result


def _summary(outcome: Outcome) -> dict[str, object]:
    file, before, after = outcome.file, outcome.before, outcome.after
    marks = [mark for hunk in file.hunks for mark, _ in hunk.steps]
    remoded = before and after and before.mode & 0o100 != after.mode & 0o100
    if not before or not after:
        action = "created" if after else "deleted"
    elif file.old != file.new:
        action = "copied" if file.copy else "renamed"
    else:
        action = "changed" if remoded or before.data != after.data else "unchanged"
    return {
        "action": action,
        "path": file.new or file.old,
        "from": file.old if action in ("copied", "renamed") else None,
        "added": marks.count("+"),
        "removed": marks.count("-"),
        "lines": outcome.lines if after else [],
        "executable": bool(after.mode & stat.S_IXUSR) if after and remoded else None,
    }


def _preview(outcome: Outcome) -> str:
    from casper_core.change.diff.unified import preview

    old, new = (node.data if node else b"" for node in (outcome.before, outcome.after))
    return preview(outcome.file.old, outcome.file.new, old, new)
