"""`casper.fs.undo` and `casper.fs.history`: choose the changes to take back, and list those that there have been.

Both run outside the jail, since they read the history. `restoring` does the rest inside it.
"""

from __future__ import annotations

import os
import time

from casper_core.caller import slot
from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_files.change import restoring
from casper_files.change.commands.jailed import inside
from casper_files.change.commands.recording import catch_up
from casper_files.change.commit import history, layout
from casper_files.change.commit.project import Project, key_of, root_of
from casper_files.change.literal_paths import protected_part, refusal
from casper_files.change.summary import name_of, some
from casper_files.change.timeline import Timeline, among
from casper_files.read.locate import mention_shell, require_short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call
    from casper_files.change.restoring import Part, Restored
    from casper_files.change.timeline import Entry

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
        command: str | None
        summary: str

    class Undone(Restored):
        change: Listed  # the oldest
        left: int  # how many of the change's files were not asked for, and stand
        ids: list[int]  # of all the changes


_NAMED = 10


def list_changes(call: Call, *, path: str = "", id: int | None = None, by: str = "", limit: int = 20) -> list[Listed]:
    """The project's changes, newest first: from `id` back, at or beneath `path`, and of the session `by`."""
    if why := catch_up(call):
        call.note(f"(the latest changes may be missing, since {why})")
    paths, caller, found = _resolve(call, path), by and _key_of(by), []
    for entry in Timeline(call):
        if (id is not None and entry["id"] > id) or (caller and entry["header"]["caller"] != caller):
            continue
        if not paths or among(list(entry["header"]["files"]), paths):
            found.append(_listed(call, entry))
            if len(found) >= limit:
                return found
    if evicted := _evicted(call):
        call.note(f"({evicted[1]})")
    return found


def undo(
    call: Call,
    *,
    path: str = "",
    id: int | None = None,
    to: int | None = None,
    by: str = "",
    force: bool = False,
    diff: bool = False,
) -> Undone:
    """Take back the change `id`; or all from `to` on, or all of the session `by`; or else the caller's latest.

    With `path`, only the part at or beneath that.
    """
    if id is not None and (to is not None or by):
        raise Failure("send `id` for one change, or `to` or `by` for several, but not both")
    if (why := catch_up(call)) and id is None:
        raise Failure(
            f"nothing was taken back: the latest change is not known, since {why}. Mend that, or give an `id`"
        )
    timeline, paths = Timeline(call), _resolve(call, path)
    if to is not None or by:
        chosen = _range(call, timeline, paths, to, by)
    else:
        chosen = timeline.whole(_latest(call, timeline, path, paths) if id is None else _find(call, timeline, id, path))
    parts = _parts(chosen, paths, to is None and not by)
    if not parts:
        raise Failure(f"this project's history has no change {id} to {path}; `list` shows the ids")
    for entry in chosen:
        if not entry["header"]["digest"]:
            raise Failure(
                f"{restoring.title(entry)} was too large to keep, so it cannot be taken back. "
                "To reach an earlier one, give its `path`, or its `id` from `list`"
            )
    if paths and call.settings.literal_paths:
        _require_only(call, chosen[0], [file for _, files in parts for file in files], paths)
    restored = restoring.restore(call, parts, _label(timeline, parts), force, diff)
    if any(entry["header"].get("overlapped") for entry, _ in parts):
        call.note("(another caller's command ran at the same time, so some of this may have been its work)")
    if id is None and to is None and not by:
        _mention_nobodys(call, timeline, chosen[0])
    left = sum(len(set(entry["standing"]).difference(files)) for entry, files in parts)
    return {**restored, "change": _listed(call, parts[0][0]), "left": left, "ids": [entry["id"] for entry, _ in parts]}


def _key_of(session: str) -> str:
    """The caller whose CASPER_SESSION that is."""
    return "s" + slot("", session)[1:]


def _resolve(call: Call, path: str) -> list[str]:
    return inside(call, _meanings, path) if path else []


def _meanings(call: Call, path: str) -> list[str]:
    """What `path` may mean: the file that it leads to, and a link itself."""
    require_short(absolute := call.absolute(path).rstrip("/") or "/")
    mention_shell(call, [path])
    directory, name = os.path.split(absolute)
    return [os.path.realpath(absolute), os.path.normpath(os.path.join(os.path.realpath(directory), name))]


def _latest(call: Call, timeline: Timeline, path: str, paths: list[str]) -> Entry:
    """The last change that stands: any caller's to a file among `paths`, or else the caller's own. Never an undo."""
    for entry in timeline:
        header, files = entry["header"], among(entry["standing"], paths)
        meant = header["caller"] == call.caller.key or (header["caller"] and not {*files}.isdisjoint(paths))
        if files and meant and "undoes" not in header:
            return entry
    evicted = _evicted(call)
    raise Failure(
        f"there is no change{f' to {path}' if path else ' of yours'} left to take back. `list` shows, with ids, "
        "every caller's and those made between calls" + (f". The {evicted[1][4:]}" if evicted else "")
    )


def _find(call: Call, timeline: Timeline, number: int, path: str = "") -> Entry:
    if entry := timeline.find(number):
        return entry
    _require_kept(call, number)
    raise Failure(
        f"this project's history has no change {number}{f' to {path}' if path else ''}; `list` shows the ids. "
        f"A history goes when its project has been idle for {layout.KEPT_DAYS} days"
    )


def _range(call: Call, timeline: Timeline, paths: list[str], start: int | None, by: str) -> list[Entry]:
    """One caller's changes from `start` on. Its undos are among them, so that the sum is what it did."""
    caller, found = _key_of(by) if by else call.caller.key, []
    if start is not None:
        start = timeline.whole(_find(call, timeline, start))[-1]["id"]
    for entry in timeline:
        if start is not None and entry["id"] < start:
            break
        if entry["header"]["caller"] == caller and among(list(entry["header"]["files"]), paths):
            found.append(entry)
    if not found:
        since = f" from {start} on" if start is not None else ""
        raise Failure(f"there is no change {f'by {by}' if by else 'of yours'}{since}; `list` shows every caller's")
    if start is None and (evicted := _evicted(call)):
        call.note(f"({evicted[1]}, so any by {by} among them stand)")
    return found


def _evicted(call: Call) -> tuple[int, str] | None:
    if newest := layout.Room(Project(key_of(root_of(call)))).evicted:
        return newest, f"the changes up to {newest} were dropped to make room for later ones"
    return None


def _require_kept(call: Call, number: int) -> None:
    if (evicted := _evicted(call)) and number <= evicted[0]:
        raise Failure(f"change {number} cannot be taken back: {evicted[1]}")


def _parts(chosen: list[Entry], paths: list[str], only_standing: bool) -> list[Part]:
    """Each entry with the files of it to take back, oldest first."""
    for standing in (only_standing, False):  # a change that was taken back can be taken back again
        parts = [
            (entry, _with_moves(files, entry["header"].get("moves", [])))
            for entry in reversed(chosen)
            if (files := among(entry["standing"] if standing else list(entry["header"]["files"]), paths))
            or not (paths or entry["header"]["files"])  # the undo of changes that came to nothing
        ]
        if parts:
            break
    return parts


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


def _label(timeline: Timeline, parts: list[Part]) -> history.Label:
    """What the undo of `parts` is: which changes then stand, and which do not."""
    label: history.Label = {"tool": "undo", "undoes": parts[0][0]["id"], "moves": [], "undone": {}, "redone": {}}
    verdicts: dict[tuple[str, str], bool] = {}
    for entry, files in reversed(parts):  # the oldest has the last word
        header, asked = entry["header"], set(files)
        label["moves"] += [move for move in header.get("moves", []) if move[0] in asked]
        if "undoes" not in header:
            verdicts |= {(str(entry["id"]), file): True for file in files}
        left = set(header["files"]) - asked
        for verdict, marks in ((False, header.get("undone", {})), (True, header.get("redone", {}))):
            verdicts |= {(origin, file): verdict for origin in marks for file in marks[origin] if file not in left}
    for (origin, file), verdict in verdicts.items():
        if timeline.undone.get(origin, {}).get(file, False) != verdict:
            (label["undone"] if verdict else label["redone"]).setdefault(origin, []).append(file)
    return label


def _mention_nobodys(call: Call, timeline: Timeline, taken: Entry) -> None:
    """A job's damage is nobody's, so the caller may have meant that."""
    for entry in timeline:
        if entry["id"] <= taken["id"]:
            return
        if not entry["header"]["caller"] and entry["standing"]:
            what = some(call, entry["standing"], 1)
            call.note(f"(a job or the person changed {what} later, and that stays; id={entry['id']} takes it back)")
            return


def _require_only(call: Call, entry: Entry, files: list[str], paths: list[str]) -> None:
    """Fail if more would be touched than the harness has asked the person about."""
    instead = f'Send id="{entry["id"]}" without `path`'
    if beyond := sorted(set(files).difference(among(files, paths))):
        raise Failure(f"nothing was changed: it was renamed, so {name_of(call, beyond[0])} would change too. {instead}")
    if protected := protected_part(paths[0], [file for file in files if file not in paths]):
        raise refusal(protected, f"{instead}, or path={jsontext.dumps(name_of(call, protected))}")


def _listed(call: Call, entry: Entry) -> Listed:
    header = entry["header"]
    return {
        "id": entry["id"],
        "tool": header["tool"],
        "seconds": max(int(time.time() - header["time"]), 0),
        "own": header["caller"] == call.caller.key,
        "files": [name_of(call, file) for file in list(header["files"])[:_NAMED]],
        "count": len(header["files"]),
        "undone": len(header["files"]) - len(entry["standing"]),
        "kept": bool(header["digest"]),
        "undoes": header.get("undoes"),
        "command": header.get("command") or None,
        "summary": some(call, list(header["files"]), 3),
    }
