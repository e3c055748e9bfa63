"""Removing from the history: a project's oldest changes once it is out of room, and all of an idle project's."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.system import directories, jsontext, storage
from casper_files.change.commit import layout
from casper_files.change.commit.inventory import Inventory
from casper_files.change.commit.project import Project, history_directory, holds_home, key_of, root_of
from casper_files.change.commit.store import Store, names_in
from casper_jail.paths import beneath


def evict(key: str) -> None:
    """Remove enough to put the next time far off, but never the newest change. It waits for nobody, and never fails."""
    with suppress(Failure, OSError), Project(key, waits=False) as project:
        store, objects = Store.of(key, fresh=True), f"{project.folder}/objects"
        sizes = {name: os.lstat(f"{objects}/{name}").st_size for name in storage.names(objects)}
        live: set[str] = set()

        def new_parts(digests: list[str]) -> dict[str, int]:
            names = {name for digest in digests for name in ([digest] if digest in sizes else names_in(digest))}
            return {name: sizes.get(name) or store.size_of(name) for name in names - live}

        present = new_parts([record[1] for record in Inventory(project).records.values()])
        live.update(present)
        used, evicted, kept = sum(present.values()), 0, 0
        allowed = layout.Room(project).largest + layout.MOST_BYTES * 3 // 4
        for number in layout.ids():
            path, line = _first_line(number)
            if key.encode() not in line or not (header := _parse(line)):
                continue
            parts = new_parts(_digests(header, key))
            size = sum(parts.values())
            if header.get("project") == key:
                size += max(os.lstat(path).st_size, layout.LEAST_BYTES)
                if (evicted or (kept and used + size > allowed)) and path == layout.places(number)[-1]:
                    evicted = evicted or number
                    os.unlink(path)
                    continue
                kept += 1
            used += size
            live.update(parts)
        with layout.Room(project) as room:
            room.used, room.evicted = used, max(room.evicted, evicted)
            room.largest = max(room.largest, used - layout.MOST_BYTES * 3 // 4)  # or each change would sweep again
        for name in sizes.keys() - live:
            os.unlink(f"{objects}/{name}")
        store.keep_only(live)


def expire() -> None:
    """Remove each project that has been idle for too long, and the old changes that belong to none."""
    oldest, projects = time.time() - layout.KEPT_DAYS * layout.DAY, f"{history_directory()}/projects"
    for key in storage.names(projects):
        with suppress(Failure, OSError):
            folder = f"{projects}/{key}"
            idle = all(os.lstat(f"{folder}/{name}").st_mtime < oldest for name in storage.names(folder))
            if idle or _was_a_checkout(Project(key)):
                with Project(key, waits=False):
                    storage.remove(folder)
    active = storage.names(projects)
    for number in layout.ids():
        for path in layout.places(number):
            with suppress(OSError):
                if os.lstat(path).st_mtime < oldest and _parse(_first_line(number)[1]).get("project") not in active:
                    os.unlink(path)


def _was_a_checkout(project: Project) -> bool:
    """Whether it is one that casper made for itself, and has removed. A user's may have been removed by mistake."""
    tops = Inventory(project).tops
    return bool(tops) and beneath(tops[0], [os.path.realpath(directories.state())]) and not os.path.lexists(tops[0])


def doctor_rows(call: Call) -> list[dict[str, object]]:
    project = Project(key_of(root_of(call)))
    room, inventory = layout.Room(project), Inventory(project)
    files = (os.path.join(folder, name) for folder, _, names in os.walk(history_directory()) for name in names)
    total = 0
    for path in files:
        with suppress(OSError):
            total += status.st_size if (status := os.lstat(path)).st_nlink == 1 else 0
    why = f"this project uses {room.used >> 20:,} of {layout.MOST_BYTES + room.largest >> 20:,} MiB"
    why += f"; all projects take {total >> 20:,} MiB of the disk"
    if reason := "it holds the home directory" if holds_home(root_of(call)) else inventory.too_large:
        why += f"; commands are not recorded here, since {reason}"
    state = "on" if call.settings.values.get("undo_commands", True) and not reason else "file tools only"
    return [{"kind": "undo", "path": history_directory(), "state": state, "why": why}]


def _first_line(number: int) -> tuple[str, bytes]:
    for path in layout.places(number):
        with suppress(FileNotFoundError), open(path, "rb") as file:
            return path, file.readline()
    return "", b""


def _parse(line: bytes) -> dict[str, object]:
    try:
        header = jsontext.loads(line)
    except ValueError:
        return {}
    return header if isinstance(header, dict) else {}


def _digests(header: dict[str, object], key: str) -> list[str]:
    """What an entry needs of the store `key`."""
    found, changes = [], header.get("changes")
    for change in changes if isinstance(changes, list) else ():
        for side in ("before", "after"):
            with suppress(LookupError, TypeError, ValueError):
                store, digest, _ = change[side]["stored"]
                found += [digest] if store == key else []
    return found
