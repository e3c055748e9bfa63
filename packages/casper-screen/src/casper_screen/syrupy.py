"""Screens as syrupy snapshots that a person can read and review. It needs the `snapshots` extra."""

from collections.abc import Iterator
from itertools import groupby

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from ._row import Cell, cells_of
from ._session import Session
from ._snapshot import Snapshot
from ._style import COLOURS, RGB, Style
from ._terminal import Terminal

__all__ = ["ScreenExtension"]

_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")


class ScreenExtension(SingleFileSnapshotExtension):
    """Takes a program, a Terminal or a Snapshot. Each has a file to itself, so xdist's workers never share one."""

    file_extension = "screen"
    _write_mode = WriteMode.TEXT

    def serialize(self, data: object, **_: object) -> str:
        snapshot = data.snapshot() if isinstance(data, Session | Terminal) else data
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"a screen snapshot is taken of a program, a Terminal or a Snapshot, not of {data!r}")
        return "".join(f"{line}\n" for line in _describe(snapshot))


def _describe(snapshot: Snapshot) -> Iterator[str]:
    """The text in a frame, and under it each styled stretch by row and columns."""
    row, col, visible = snapshot.cursor
    yield f"{len(snapshot.rows)} rows, {snapshot.cols} columns, cursor {f'at {row}:{col}' if visible else 'hidden'}"
    if snapshot.title:
        yield f"title {snapshot.title}"
    for index, (now, usual) in enumerate(zip(snapshot.palette, COLOURS, strict=True)):
        if now != usual:
            yield f"palette {index} {_colour(now)}"
    rows = [list(cells_of(runs, snapshot.cols)) for runs in snapshot.rows]
    yield f"   ┌{'─' * snapshot.cols}┐"
    for row, cells in enumerate(rows):
        yield f"{row:3}│{''.join(cell.text for cell in cells)}│"
    yield f"   └{'─' * snapshot.cols}┘"
    for row, cells in enumerate(rows):
        for looks, group in groupby(cells, _looks):
            if looks:
                stretch = list(group)
                place = f"{row:3}:{stretch[0].col}-{stretch[-1].col + stretch[-1].width - 1}"
                yield f"{place:<11} {looks}  {''.join(cell.text for cell in stretch).strip(' ')}".rstrip(" ")


def _looks(cell: Cell) -> str:
    fg, bg, *flags = cell.style
    words = [name for name, on in zip(Style._fields[2:], flags, strict=True) if on]
    if fg is not None:
        words.append(_colour(fg))
    if bg is not None:
        words.append(f"on {_colour(bg)}")
    if cell.link:
        words.append(f"link {cell.link}")
    return f"[{' '.join(words)}]" if words else ""


def _colour(colour: int | RGB) -> str:
    if isinstance(colour, tuple):
        return f"#{bytes(colour).hex()}"
    return _NAMES[colour] if colour < 8 else f"bright-{_NAMES[colour - 8]}" if colour < 16 else f"colour-{colour}"
