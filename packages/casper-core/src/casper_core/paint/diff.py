"""A unified diff, line by line."""

from __future__ import annotations

from casper_core.paint.spans import paint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.paint.spans import Run

_BODY = {"+": "added", "-": "removed", " ": "context", "": "context", "\\": "muted"}


def diff(text: str) -> dict[str, object]:
    return paint(text, _runs)


def _runs(text: str) -> Iterator[Run]:
    """`--- x` is a header or the removal of `-- x`. The hunk's counts and the lines after it tell which."""
    lines = text.removesuffix("\n").split("\n") if text else []
    old = new = 0
    header_ends = -1
    for index, line in enumerate(lines):
        if line.startswith("--- ") and _is_header(lines[index + 1 : index + 3], old, new):
            header_ends = index + 1
        if index <= header_ends:
            role = "path"
            old = new = 0
        elif line.startswith("@@"):
            role = "marker"
            old, new = _counts(line)
        elif line[:1] in _BODY:
            role = _BODY[line[:1]]
            old -= role in ("removed", "context")
            new -= role in ("added", "context")
        else:
            role = "title" if line.startswith(("diff ", "*** ")) else "muted"
            old = new = 0
        yield role, line + "\n"


def _is_header(following: list[str], old: int, new: int) -> bool:
    if not following or not following[0].startswith("+++ "):
        return False
    hunk_follows = following[-1].startswith("@@")
    return old <= 0 or new <= 0 or (hunk_follows and (old, new) != (1, 1))


def _counts(marker: str) -> tuple[int, int]:
    try:
        old, new = (int(side.partition(",")[2] or 1) for side in marker.split(" ", 3)[1:3])
    except ValueError:
        return 0, 0
    return old, new
