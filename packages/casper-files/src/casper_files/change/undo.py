"""`casper.fs.undo` and `casper.fs.history`: take back a change, and list those that there have been."""

from __future__ import annotations

import os
import stat
import time

from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_files.change import timeline, unseen
from casper_files.change.commit import entries, history
from casper_files.change.commit.disk import ancestors
from casper_files.change.commit.nodes import Change, Node, is_directory
from casper_files.change.commit.transaction import transact
from casper_files.change.literal_paths import protected_part, refusal
from casper_files.change.results import diff_of
from casper_files.change.reversal import Reversal
from casper_files.read.locate import mention_shell, require_short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from casper_core.call import Call
    from casper_files.change.timeline import Entry
    from casper_jail.policy import Policy

    class Listed(TypedDict):
        """A change in the history. lua/types/changes.lua describes the fields."""

        id: int
        tool: str
        seconds: int
        own: bool
        files: list[str]
        count: int
        undone: int
        kept: bool
        undoes: int | None

    class UndoneFile(TypedDict):
        path: str
        action: Literal["restored", "removed", "unchanged"]

    class Undone(TypedDict):
        change: Listed
        files: list[UndoneFile]
        left: int  # how many of the change's files were not asked for, and stand
        id: int | None  # of the undo itself
        diff: NotRequired[str]


_NAMED = 10


def list_changes(call: Call, *, path: str = "", id: int | None = None, limit: int = 20) -> list[Listed]:
    """The project's changes from every caller, newest first: from `id` back, and at or beneath `path`."""
    return [_listed(call, entry) for entry in call.unconfined(timeline.select, _resolved(call, path), id, limit)]


def undo(call: Call, *, path: str = "", id: int | None = None, force: bool = False, diff: bool = False) -> Undone:
    """Take back the change `id`, or else the latest. With `path`, only its part at or beneath that."""
    paths = _resolved(call, path)
    entry = _chosen(call, path, paths, id)
    header = entry["header"]
    files = timeline.among(entry["standing"], paths) or timeline.among(list(header["files"]), paths)
    files = _with_moves(files, header.get("moves", []))
    if paths and call.settings.literal_paths:
        _require_only(call, entry, files, paths)
    if not header["digest"]:
        raise Failure(
            f"{_title(entry)} was too large to keep, so it cannot be taken back. "
            "To reach an earlier one, give its `path`, or its `id` from `list`"
        )
    if header["policy"]:
        return call.unconfined(_undo_in_jail, entry, files, force, diff)
    return _undo(call, entry, files, force, diff)


def _resolved(call: Call, path: str) -> list[str]:
    """What `path` may mean: the file that it leads to, and a link itself."""
    if not path:
        return []
    require_short(absolute := call.absolute(path).rstrip("/") or "/")
    mention_shell(call, [path])
    directory, name = os.path.split(absolute)
    return [os.path.realpath(absolute), os.path.normpath(os.path.join(os.path.realpath(directory), name))]


def _chosen(call: Call, path: str, paths: list[str], number: int | None) -> Entry:
    to_path = f" to {path}" if path else ""
    if number is None:
        if entry := call.unconfined(timeline.latest, paths):
            return entry
        raise Failure(
            f"there is no change{to_path or ' of yours'} left to take back. `list` shows every caller's, with ids. "
            "What commands changed is not in the history"
        )
    for entry in call.unconfined(timeline.select, paths, number, 1):
        if entry["id"] == number:
            return entry
    raise Failure(f"this project's history has no change {number}{to_path}; `list` shows the ids")


def _with_moves(files: list[str], moves: list[list[str]]) -> list[str]:
    """`files` and their other names, since half of a rename would leave a file twice or not at all."""
    others: dict[str, list[str]] = {}
    for old, new in moves:
        others.setdefault(old, []).append(new)
        others.setdefault(new, []).append(old)
    found, waiting = set(files), list(files)
    while waiting:
        waiting += (fresh := set(others.get(waiting.pop(), ())) - found)
        found |= fresh
    return sorted(found)


def _require_only(call: Call, entry: Entry, files: list[str], paths: list[str]) -> None:
    """Fail if more would be touched than the harness has asked the person about."""
    instead = f'Send id="{entry["id"]}" without `path`'
    if beyond := sorted(set(files).difference(timeline.among(files, paths))):
        raise Failure(f"nothing was changed: it was renamed, so {_name(call, beyond[0])} would change too. {instead}")
    if protected := protected_part(paths[0], [file for file in files if file not in paths]):
        raise refusal(protected, f"{instead}, or path={jsontext.dumps(_name(call, protected))}")


def _undo_in_jail(call: Call, entry: Entry, files: list[str], force: bool, diff: bool) -> Undone:
    """Take back a jailed change within both its own jail and this call's, since that jail may have laid a trap."""
    from casper_core.jail import CallPolicy
    from casper_core.process.confined import confined

    policy: Policy = CallPolicy.from_record(entry["header"]["policy"] or {})
    if call.policy and not policy.within(call.policy):
        if not call.policy.within(policy):
            raise Failure(
                f"{_title(entry)} was made in a different jail from this one. "
                f"The person can take it back with `casper run undo id={entry['id']}`"
            )
        policy = call.policy
    return confined(call, _undo, entry, files, force, diff, policy=policy)


def _undo(call: Call, entry: Entry, files: list[str], force: bool, diff: bool) -> Undone:
    operation = _Undo(call, entry, files, force)
    result = transact(call, operation)
    if diff:
        sides = [(_name(call, c.path), _file(c.before), _file(c.after)) for c in operation.changes]
        result["diff"] = diff_of([(n if a else None, n if b else None, a, b) for n, a, b in sides if a is not b])
    return result


class _Undo:
    """The `Operation` that takes back some `files` of one change."""

    def __init__(self, call: Call, entry: Entry, files: list[str], force: bool) -> None:
        header = entry["header"]
        self._call = call
        self._entry = entry
        self._files = set(files)
        self._force = force
        self.label: history.Label = {
            "tool": "undo",
            "undoes": entry["id"],
            "origin": header.get("origin", entry["id"]),
            "redoes": "undoes" in header and not header["redoes"],
            "moves": [move for move in header.get("moves", []) if move[0] in self._files],
        }

    def prepare(self) -> set[str]:
        try:
            made = entries.decode(self._call.unconfined(timeline.read, self._entry["id"]))
        except ValueError:
            made = []
        if not made or history.digest(made) != self._entry["header"]["digest"]:
            raise Failure(f"the record of {_title(self._entry)} is damaged, so it cannot be taken back")
        # A file that replaced a directory, or the reverse, goes together with what is in that directory.
        retyped = {c.path for c in made if c.affects_file and (is_directory(c.before) or is_directory(c.after))}
        above = {up for file in self._files for up in ancestors(file)}
        if apart := sorted((retyped & above) - self._files):
            raise Failure(f"that change also replaced {_name(self._call, apart[0])}; give that as `path`, or only `id`")
        beneath = {c.path for c in made if retyped and not (retyped & self._files).isdisjoint(ancestors(c.path))}
        directories = above | beneath
        self._made = [c for c in made if c.path in (self._files if c.affects_file else directories)]
        return set(self._files)

    def plan(self) -> list[Change]:
        reversal = Reversal(self._made, self._entry["header"]["links"])
        refused = f"{_title(self._entry)} was not taken back"
        if reversal.obstacles:
            reasons = [f"{_name(self._call, path)}: {why}" for path, why in reversal.obstacles.items()]
            raise Failure(f"{refused}:\n" + "\n".join(reasons))
        if reversal.later and not self._force:
            raise Failure(
                f"{refused}, since that would destroy later work on {self._named(reversal.later)}. Undo any later "
                "change that `list` shows first; or set `force`, and the later work goes into the history"
            )
        lost = sum(len(change.before.data) for change in reversal.changes if change.before)
        if reversal.later and lost > history.MOST_BYTES_EACH:
            raise Failure(f"{refused}: the later work on {self._named(reversal.later)} is too large for the history")
        self.changes = reversal.changes
        return self.changes

    def report(self, number: int | None) -> Undone:
        files = [change for change in self.changes if change.affects_file]
        unseen.follow(self._call, [change for change in files if change.before is not change.after])
        return {
            "change": _listed(self._call, self._entry),
            "files": [{"path": _name(self._call, change.path), "action": _action(change)} for change in files],
            "left": len(set(self._entry["standing"]) - self._files),
            "id": number,
        }

    def _named(self, paths: list[str]) -> str:
        more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
        return ", ".join(_name(self._call, path) for path in paths[:_NAMED]) + more


def _action(change: Change) -> Literal["restored", "removed", "unchanged"]:
    if change.before is change.after:
        return "unchanged"
    return "restored" if _file(change.after) else "removed"


def _file(node: Node | None) -> Node | None:
    return node if node and node.kind != stat.S_IFDIR else None


def _listed(call: Call, entry: Entry) -> Listed:
    header = entry["header"]
    return {
        "id": entry["id"],
        "tool": header["tool"],
        "seconds": max(int(time.time() - header["time"]), 0),
        "own": header["caller"] == call.caller.key,
        "files": [_name(call, file) for file in list(header["files"])[:_NAMED]],
        "count": len(header["files"]),
        "undone": len(header["files"]) - len(entry["standing"]),
        "kept": bool(header["digest"]),
        "undoes": header.get("undoes"),
    }


def _title(entry: Entry) -> str:
    return f"change {entry['id']} ({entry['header']['tool']})"


def _name(call: Call, path: str) -> str:
    return path.removeprefix(os.path.join(os.path.realpath(call.cwd), ""))
