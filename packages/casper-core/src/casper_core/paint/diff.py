"""The painter for a unified diff."""

from __future__ import annotations

from casper_core.paint.spans import paint
from casper_core.system.text import split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.paint.spans import Run
    from casper_core.paint.types import Painted

_BODY = {"+": "added", "-": "removed", " ": "context", "": "context", "\\": "muted"}


def diff(text: str) -> Painted:
    return paint(text, _runs)


def _runs(text: str) -> Iterator[Run]:
    """Each line with its role. `old` and `new` count the lines that the hunk has yet to show of each side."""
    lines = [line.removesuffix("\n") for line in split_lines(text)]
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
            if role in ("removed", "context"):
                old -= 1
            if role in ("added", "context"):
                new -= 1
        else:
            role = "title" if line.startswith(("diff ", "*** ")) else "muted"
            old = new = 0
        yield role, line + "\n"


def _is_header(following: list[str], old: int, new: int) -> bool:
    """Whether a line like `--- x` is a header, and not the removal of `-- x`, by the two lines that follow it."""
    if not following or not following[0].startswith("+++ "):
        return False
    hunk_follows = following[-1].startswith("@@")
    return old <= 0 or new <= 0 or (hunk_follows and (old, new) != (1, 1))


def _counts(marker: str) -> tuple[int, int]:
    """The lengths of a hunk's two sides: 3 and 1 for `@@ -7,3 +7 @@`."""
    try:
        old, new = (int(side.partition(",")[2] or 1) for side in marker.split(" ", 3)[1:3])
    except ValueError:
        return 0, 0
    return old, new
