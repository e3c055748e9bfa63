"""The lines that end a command's reply."""

from __future__ import annotations

from casper_files.change import timeline
from casper_files.change.commit.nodes import Change, listed
from casper_files.change.summary import folded, in_git, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.change.commands.comparing import Found
    from casper_files.change.commit.history import Command

_NAMED = 3


def tell(call: Call, command: Command, found: Found | None, alone: bool) -> None:
    """Say what `command` changed. If it was not `alone`, another call may have found a part of that."""
    ids, changes = (found.ids, found.changes) if found else ([], [])
    for entry in () if alone else timeline.Timeline(call):
        if entry["header"]["time"] < command["began"] / 1e9:
            break
        if entry["header"].get("began") == command["began"] and entry["id"] not in ids:
            ids, changes = [entry["id"], *ids], timeline.load(call, entry["id"]) + changes
    if what := _summary(call, changes):
        way_back = "; `undo` takes it back" if call.serves("undo") else ""
        call.note(f"(change {min(ids)}: {what}{way_back})")
    if found and found.lost:
        paths = sorted(found.lost, key=lambda path: (path.endswith("/__pycache__"), path))
        named = ", ".join(f"{some(call, [path], 1)} ({found.lost[path]})" for path in paths[:_NAMED])
        more = f" and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
        call.note(f"(`undo` has no copy of what this removed from {named}{more})")


def _summary(call: Call, changes: list[Change]) -> str:
    """Such as `changed a.py and 2 more, deleted 212 in docs/, added 1`. Nothing, if it only added."""
    net: dict[str, Change] = {}
    for change in changes:
        net[change.path] = Change(change.path, net.get(change.path, change).before, change.after)
    gits = {path: change for path, change in net.items() if path.endswith(".git")}
    changed, deleted, added = list[str](), list[str](), list[str]()
    for change in listed([change for change in net.values() if change.before or change.after]):
        if in_git(change.path):  # it counts as what became of the whole repository
            change = gits.get(top := folded([change.path])[0], Change(top, None, None))
        kind = (
            deleted if change.before and not change.after else added if change.after and not change.before else changed
        )
        kind.append(change.path)
    parts = [
        f"{verb} {some(call, dict.fromkeys(paths), 1)}"
        for verb, paths in (("changed", changed), ("deleted", deleted))
        if paths
    ]
    return ", ".join([*parts, f"added {len(set(added)):,}"] if parts and added else parts)
