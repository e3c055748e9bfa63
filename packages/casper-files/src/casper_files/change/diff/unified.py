"""Writing unified diffs."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.text import split_lines
from casper_files.change.diff.alignment import Difference, differences
from casper_files.change.diff.runs import shared_ends

MAX_LINES = 2_000_000
_CONTEXT = 3
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\t": "\\t", "\n": "\\n"}


def hunks(old: str, new: str) -> str:
    """The body of a unified diff, which is empty if nothing differs."""
    if old == new:
        return ""
    # Only the stretch that differs, and its context, is split into lines.
    head, tail = shared_ends(old, new)
    start, end = head, len(old) - tail
    for _ in range(_CONTEXT + 1):
        start = old.rfind("\n", 0, max(start, 0))
        end = old.find("\n", end) + 1 or len(old)
    skipped = old.count("\n", 0, start + 1)
    old, new = old[start + 1 : end], new[start + 1 : len(new) - (len(old) - end)]
    if max(old.count("\n"), new.count("\n")) > MAX_LINES:
        raise Failure(f"the differences span more than {MAX_LINES:,} lines, which is too many to compare")
    a, b = split_lines(old), split_lines(new)
    return "".join(_hunk(a, b, group, skipped) for group in _grouped(differences(a, b)))


def label(prefix: str, name: str | None) -> str:
    """A name as a diff's header spells it: quoted as in C, if it must be."""
    if name is None:
        return "/dev/null"
    name = prefix + name.lstrip("/") if prefix else name
    escaped = "".join(_ESCAPES.get(c) or (c if c.isprintable() else _octal(c)) for c in name)
    return name if escaped == name else f'"{escaped}"'


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode("utf-8", "surrogateescape"))


def _grouped(found: list[Difference]) -> list[list[Difference]]:
    groups: list[list[Difference]] = []
    for difference in found:
        if groups and difference[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(difference)
        else:
            groups.append([difference])
    return groups


def _hunk(a: list[str], b: list[str], group: list[Difference], skipped: int) -> str:
    before, after = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(a) - group[-1][1])
    old = _range(skipped + group[0][0] - before, skipped + group[-1][1] + after)
    new = _range(skipped + group[0][2] - before, skipped + group[-1][3] + after)
    parts = [f"@@ -{old} +{new} @@\n"]
    done = group[0][0] - before
    for old_start, old_end, new_start, new_end in group:
        parts += _marked(" ", a[done:old_start]), _marked("-", a[old_start:old_end]), _marked("+", b[new_start:new_end])
        done = old_end
    return "".join(parts) + _marked(" ", a[done : done + after])


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> str:
    if not lines:
        return ""
    return mark + mark.join(lines) + ("" if lines[-1].endswith("\n") else "\n\\ No newline at end of file\n")
