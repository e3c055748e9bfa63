"""A snapshot of a terminal as painted lines."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casper_core.tools.wire import Line, Span
    from casper_screen import Run, Snapshot, Style

    Colour = tuple[int, int, int]

# Reverse video needs both colours, and the harness's defaults are not known.
_INK, _PAPER = (229, 229, 229), (0, 0, 0)


class Painter:
    """Turns snapshots into lines. It remembers the last, because most rows of the next are the same objects."""

    def __init__(self) -> None:
        self._rows: dict[int, tuple[tuple[Run, ...], Line]] = {}
        self._palette: tuple[Colour, ...] = ()

    def lines(self, snapshot: Snapshot) -> list[Line]:
        before = self._rows if snapshot.palette == self._palette else {}
        self._palette = snapshot.palette
        self._rows = {id(row): before.get(id(row)) or (row, list(map(self._span, row))) for row in snapshot.rows}
        return [self._rows[id(row)][1] for row in snapshot.rows]

    def _span(self, run: Run) -> Span:
        style = run.style
        ink, paper = (self._palette[colour] if isinstance(colour, int) else colour for colour in (style.fg, style.bg))
        return {**_empty_span(style, ink, paper), "text": run.text}


@lru_cache(maxsize=1024)
def _empty_span(style: Style, ink: Colour | None, paper: Colour | None) -> Span:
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
