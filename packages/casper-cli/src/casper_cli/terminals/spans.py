"""A snapshot of a terminal as painted lines."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casper_screen import Run, Snapshot, Style

# Reverse video needs both colours, and the harness's defaults are not known.
_INK, _PAPER = (229, 229, 229), (0, 0, 0)


class Painter:
    """Remembers the last picture, because most rows of the next one are the same objects."""

    def __init__(self) -> None:
        self._rows: dict[int, tuple[tuple[Run, ...], list[dict[str, Any]]]] = {}

    def lines(self, snapshot: Snapshot) -> list[list[dict[str, Any]]]:
        before = self._rows
        self._rows = {id(row): before.get(id(row)) or (row, [_span(run) for run in row]) for row in snapshot.rows}
        return [self._rows[id(row)][1] for row in snapshot.rows]


def _span(run: Run) -> dict[str, Any]:
    return {"text": run.text} | _look(run.style)


@lru_cache(maxsize=1024)
def _look(style: Style) -> dict[str, Any]:
    ink, paper = style.fg_rgb, style.bg_rgb
    if style.reverse:
        ink, paper = paper or _PAPER, ink or _INK
    if style.hidden:
        ink = paper = paper or _PAPER
    role = "dim" if style.dim else "title" if style.bold else None
    look = {"role": role, "rgb": ink and list(ink), "bg": paper and list(paper)}
    return {key: value for key, value in look.items() if value}
