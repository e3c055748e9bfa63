"""A map of a directory that fits a budget.

A few files get their whole outlines. More get a line each, with their top-level names. Where those would not fit
either, directories are opened from the top down while there is room, and the others get a line with their size.
"""

from __future__ import annotations

from collections import deque

from casper_code.definitions import structures
from casper_code.languages import has_outline
from casper_code.outline import NOTE_BYTES, counted, fitted, listing, rows, sample, size
from casper_code.rules.common import DECLARATION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_code.rules.common import Structure

_NAMES_BYTES = 60  # kept for each file's names when choosing what to open
_COUNT_BYTES = 14  # as in " (1234 files)"


def choose(paths: list[str], budget: int) -> list[str]:
    """The primitive `code.choose`: those of `paths` whose text the map needs."""
    return [entry for entry, count in _entries(paths, budget).items() if not count]


def overview(paths: list[str], texts: dict[str, str], budget: int) -> str:
    """The primitive `code.map`: the map of `paths`, given the `texts` that `choose` asked for."""
    entries, room = _entries(paths, budget), budget - NOTE_BYTES
    found = {path: structure for path, structure in structures(texts).items() if structure}
    code_files = sum(map(has_outline, paths))
    closed = [count for count in entries.values() if count]
    unlisted = code_files - sum(count or 1 for count in entries.values())
    notes = []
    lines = [line for path in entries for line in _whole(path, found.get(path))]
    if closed or unlisted or size(lines) > room:
        lines = _brief(entries, found, room)
        notes.append("(top-level names only, and +N for those left out; outline a file for the rest)")
    if closed:
        notes.append(f"({counted(sum(closed), 'file')} left out, in the directories that show a count; outline one)")
    if unlisted:
        notes.append(f"({counted(unlisted, 'more file')} left out; narrow path or glob)")
    if unparsed := [path for path in texts if path not in found]:
        notes.append(f"(the parser gave up on {sample(unparsed)})")
    if damaged := [path for path, structure in found.items() if structure["error"]]:
        notes.append(f"(parts of {counted(len(damaged), 'file')} could not be parsed, so definitions may be missing)")
    if len(paths) > code_files:
        notes.append(f"({counted(len(paths) - code_files, 'file')} in no language with an outline left out)")
    return "\n".join((lines or ["no source files"]) + notes)


def _entries(paths: list[str], budget: int) -> dict[str, int]:
    """The lines of the map, in order: files with 0, and closed directories with how many files they hold."""
    code = sorted(filter(has_outline, paths))
    entries: dict[str, int] = {}
    room, waiting = budget - NOTE_BYTES, deque([("", code)])
    while waiting:
        directory, beneath = waiting.popleft()
        inside = _children(directory, beneath)
        costs = {entry: _cost(entry) for entry in inside}
        freed = _cost(directory) if directory else 0
        if sum(costs.values()) > room + freed:
            if directory:
                continue
            # Even the top does not fit. Its directories stand for more than its files do.
            first = sorted(inside, key=lambda entry: not entry.endswith("/"))
            kept = len(fitted([" " * costs[entry] for entry in first], room))
            inside = {entry: inside[entry] for entry in first[:kept]}
        room += freed - sum(costs[entry] for entry in inside)
        entries.pop(directory, None)
        entries |= {entry: len(files) for entry, files in inside.items()}
        waiting += [(entry, files) for entry, files in inside.items() if files]
    return dict(sorted(entries.items()))


def _children(directory: str, beneath: list[str]) -> dict[str, list[str]]:
    """A directory's files, and its directories with the paths beneath them. One that holds only another is skipped."""
    children: dict[str, list[str]] = {}
    for path in beneath:
        if end := path.find("/", len(directory)) + 1:
            children.setdefault(path[:end], []).append(path)
        else:
            children[path] = []
    only = next(iter(children)) if len(children) == 1 else ""
    return _children(only, beneath) if only.endswith("/") else children


def _cost(entry: str) -> int:
    return size([sample([entry])]) + (_COUNT_BYTES if entry.endswith("/") else _NAMES_BYTES)


def _whole(path: str, structure: Structure | None) -> list[str]:
    listed = listing(structure["definitions"]) if structure else []
    return [sample([path]), *rows((depth + 1, definition) for depth, definition in listed)]


def _brief(entries: dict[str, int], found: dict[str, Structure], room: int) -> list[str]:
    """A line for each entry. Files with few names leave their share of the room to those with many."""
    lines = {
        entry: sample([entry]) + (f" ({counted(count, 'file')})" if count else "") for entry, count in entries.items()
    }
    names = {path: _top_names(structure) for path, structure in found.items() if path in lines}
    room -= size(lines.values())
    for done, path in enumerate(sorted(names, key=lambda path: size(names[path]))):
        share = room // (len(names) - done)
        shown = [f" {name}" for name in names[path]]
        if size(shown) > share:
            shown = fitted(shown, share - len(f", +{len(shown)}"))
            shown.append(f" +{len(names[path]) - len(shown)}")
        if shown:
            lines[path] += ":" + ",".join(shown)
            room -= size(shown)
    return list(lines.values())


def _top_names(structure: Structure) -> list[str]:
    """The names at the top level, or inside the namespace that is all there is. Private ones come last."""
    listed, level = listing(structure["definitions"]), 0
    while True:
        top = [definition for depth, definition in listed if depth == level]
        if len(top) != 1 or not top[0]["signature"].startswith(("namespace ", "module ")) or listed[-1][0] == level:
            break
        level += 1
    top.sort(key=lambda definition: (definition["role"] == DECLARATION, definition["names"][0].startswith("_")))
    return list(dict.fromkeys(" ".join(definition["names"][0].split()) for definition in top))
