"""The waits on how the screen looks: for styled text, and for a stored snapshot."""

import difflib
import re
from collections import Counter
from time import monotonic
from typing import Any

from ._connection import Connection
from ._describe import Description, Mask, describe
from ._locate import Location, Wanted, locate, needles_of
from ._row import Cell, cells_of
from ._snapshot import Snapshot
from ._style import PALETTE, Style, colour_name
from ._waits import Steps, WaitError, missed, until

_STEADY = 1.0  # seconds without a change before a screen is stored


class Mismatch(WaitError, AssertionError):
    """The screen never became the stored one."""


def wait_style(connection: Connection, what: Wanted, timeout: float | None, style: dict[str, Any]) -> Steps[Location]:
    needles_of(what)
    _check_style(style)

    def look() -> list[Location]:
        screen = connection.shown().snapshot()

        def fits(cell: Cell) -> bool:
            return all(_has(screen, cell, name, value) for name, value in style.items())

        return locate(screen.rows, screen.cols, what, fits)

    if found := (yield from until(connection, look, timeout)):
        return found[0]
    wanted = f"{what!r} with " + ", ".join(f"{name}={value!r}" for name, value in style.items())
    if place := connection.shown().find(what):
        colours = {
            name: colour_name(value) for name in ("fg", "bg") if (value := getattr(place.style, name)) is not None
        }
        fields = place.style._asdict() | colours
        has = ", ".join(f"{name}={value!r}" for name, value in fields.items() if value is not False)
        wanted += f" (at ({place.row}, {place.col}) it starts with {has})"
    raise missed(connection, timeout, f"did not show {wanted}", f"without showing {wanted}")


def _check_style(style: dict[str, Any]) -> None:
    known = [*Style._fields, "highlighted"]
    if not style or style.keys() - known:
        raise TypeError(f"wait_style() takes one or more of {', '.join(known)}, not {', '.join(style) or 'none'}")
    names = [colour_name(index) for index in range(len(PALETTE))]
    for name, value in style.items():
        if name not in ("fg", "bg"):
            if not isinstance(value, bool):
                raise TypeError(f"{name} is True or False, not {value!r}")
        elif not (
            isinstance(value, int | tuple | None) or value in names or re.fullmatch("#[0-9a-fA-F]{6}", str(value))
        ):
            raise ValueError(f"{value!r} is no colour: use an index, (r, g, b), '#rrggbb' or {', '.join(names[:16])}")


def _has(screen: Snapshot, cell: Cell, name: str, wanted: object) -> bool:
    if name == "highlighted":
        return _is_highlighted(screen, cell) == wanted
    value = getattr(cell.style, name)
    if isinstance(wanted, str):
        return value is not None and colour_name(value) == wanted.lower()
    return bool(value == wanted)


def _is_highlighted(screen: Snapshot, cell: Cell) -> bool:
    """Whether its background stands out in its column: from most of the cells, and from most of the text."""
    rows = (cells_of(runs, screen.cols) for runs in screen.rows)
    column = [next(each for each in row if each.col + each.width > cell.col) for row in rows]
    for cells in (column, [each for each in column if each.text != " "]):
        counts = Counter(map(_ground, cells))
        if counts[_ground(cell)] == max(counts.values(), default=0) > 1:
            return False
    return _ground(cell) != (False, None)


def _ground(cell: Cell) -> tuple[bool, object]:
    """What a cell's background is made of."""
    return cell.style.reverse, cell.style.fg if cell.style.reverse else cell.style.bg


def match_snapshot(connection: Connection, snapshot: Any, mask: Mask, timeout: float | None) -> Steps[None]:
    """`snapshot` is syrupy's, which counts each comparison as another snapshot. So it sees only the last screen."""
    from .syrupy import ScreenExtension

    if not isinstance(getattr(snapshot, "extension", None), ScreenExtension):
        raise TypeError(f"match_snapshot() takes the screen_snapshot fixture, not {snapshot!r}")
    stored, _ = snapshot._recall_data(snapshot.index)

    def now() -> Description:
        return describe(connection.shown().snapshot(), mask)

    if snapshot.update_snapshots or (stored is None and getattr(snapshot, "update_new_snapshots_only", False)):
        phases = yield from _steady(connection, mask, timeout)
        screen = Description(stored) if stored in phases else phases[-1]
    elif stored is not None and (yield from until(connection, lambda: now() == stored, timeout)):
        screen = Description(stored)
    else:
        screen = now()
    if snapshot == screen:
        return
    if stored is None:
        raise Mismatch(f"there is no stored snapshot: write it with `pytest --snapshot-update`. The screen:\n{screen}")
    when = "when it ended" if connection.ended else f"within {timeout:g} s"
    raise Mismatch(f"{connection.name} did not show the stored screen {when}:\n{_difference(stored, screen, 'stored')}")


def _steady(connection: Connection, mask: Mask, timeout: float | None) -> Steps[list[Description]]:
    """The screen once it has something on it and stays so. Under a blinking cursor, its two phases."""
    phases: list[Description] = []
    changed_at, returned = monotonic(), False

    def look() -> bool:
        nonlocal phases, changed_at, returned
        screen = connection.shown().snapshot()
        described = describe(screen, mask)
        if described not in phases[-1:]:
            if not (returned := described in phases):
                changed_at = monotonic()
            phases = [*phases[-1:], described]
        return connection.ended or (bool(screen.text()) and monotonic() - changed_at >= _STEADY)

    if (yield from until(connection, look, None if timeout is None else timeout + _STEADY)):
        return phases if returned and not connection.ended else phases[-1:]
    if not connection.shown().text():
        advice = "To store an empty screen, compare at once: assert program == screen_snapshot"
        raise WaitError(f"{connection.name} showed nothing within {timeout:g} s. {advice}")
    changes = _difference(phases[0], phases[-1], "before")
    raise WaitError(
        f"{connection.name} did not settle on one screen within {timeout:g} s. Mask what changes:\n{changes}"
    )


def _difference(old: str, new: str, name: str) -> str:
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), name, "now"))
