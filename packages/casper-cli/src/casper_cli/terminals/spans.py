"""A snapshot of a terminal as painted lines."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casper_core.tools.wire import Line, Span
    from casper_screen import Run, Snapshot, Style

# Reverse video needs both colours, and the harness's defaults are not known.
_INK, _PAPER = (229, 229, 229), (0, 0, 0)


class Painter:
    """Turns snapshots into lines. It remembers the last, because most rows of the next are the same objects."""

    def __init__(self) -> None:
        self._rows: dict[int, tuple[tuple[Run, ...], Line]] = {}

    def lines(self, snapshot: Snapshot) -> list[Line]:
        before = self._rows
        self._rows = {id(row): before.get(id(row)) or (row, [_span(run) for run in row]) for row in snapshot.rows}
        return [self._rows[id(row)][1] for row in snapshot.rows]


def _span(run: Run) -> Span:
    return {**_empty_span(run.style), "text": run.text}


@lru_cache(maxsize=1024)
def _empty_span(style: Style) -> Span:
    ink, paper = style.fg_rgb, style.bg_rgb
    if style.reverse:
        ink, paper = paper or _PAPER, ink or _INK
    if style.hidden:
        ink = paper = paper or _PAPER
    span: Span = {"text": ""}
    if style.dim or style.bold:
        span["role"] = "dim" if style.dim else "title"
    if ink:
        span["rgb"] = list(ink)
    if paper:
        span["bg"] = list(paper)
    return span
