"""A surface in the person's own terminal."""

import os
import signal
from collections.abc import Callable, Iterator, Mapping
from math import inf
from time import monotonic
from typing import Any

from ._events import Decoder, Frame
from ._paint import Painter
from ._tty import HungUp, Signalled, Tty, borrowed

Surface = Callable[[Frame], Mapping[str, Any] | None]

_ANSWER_WAIT = 0.25  # seconds for the terminal to say what it can do; a later answer comes as a resize


def host(
    surface: Surface, *, rows: int | None, tick: float | None = None, args: Mapping[str, Any] | None = None
) -> str | None:
    """Run a surface until it is done, and return what it answered; None if it was closed first.

    `surface` takes each frame (open, then key, mouse, resize and tick) and returns a draw or a done. It is sent close
    if it is left unfinished. It gets `rows` rows at most, or all of them for None, and a tick every `tick` ms.
    """
    if rows is not None and rows < 0:
        raise ValueError(f"rows must be 0 or more, or None for the whole terminal, not {rows!r}")
    if tick is not None and tick < 0:
        raise ValueError(f"tick must be 0 or more milliseconds, not {tick!r}")
    unfinished = False
    try:
        try:
            with borrowed() as terminal:
                frames = _frames(terminal, rows, tick / 1000 if tick else inf, dict(args or {}))
                for frame, last_for_now in frames:
                    if frame["event"] in ("open", "resize"):
                        painter = Painter(frame["rows"], frame["cols"], colour=not os.environ.get("NO_COLOR"))
                    unfinished = True
                    reply = surface(frame) or {}
                    if reply.get("event") == "done":
                        unfinished = False
                        return str(reply.get("answered") or "")
                    if last_for_now:
                        terminal.write(painter.paint(reply))
        finally:
            if unfinished:
                surface({"event": "close"})
    except Signalled as signalled:
        signal.raise_signal(signalled.args[0])
    except HungUp:
        pass
    return None


def _frames(terminal: Tty, most_rows: int | None, period: float, args: Frame) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is the last of those that came together: a paste is painted once."""
    decoder = Decoder()
    events = _ask_for_releases(terminal, decoder)
    known = None
    read_at = monotonic()
    next_tick = read_at + period
    while True:
        if decoder.holds and not terminal.reporting_releases:
            terminal.report_releases()
        height, cols = size = terminal.size()
        rows = height if most_rows is None else min(most_rows, height)
        frames: list[Frame] = []
        if (size, decoder.holds) != known:
            grant = {"rows": rows, "cols": cols, "holds": decoder.holds}
            frames.append({"event": "resize", **grant} if known else {"event": "open", **grant, "args": args})
            if known:  # the terminal may have moved or wrapped what it showed
                terminal.write("\x1b[2J")
            known = size, decoder.holds
        frames += _within(events, rows)
        if monotonic() >= next_tick:
            frames.append({"event": "tick"})
            next_tick = max(next_tick + period, monotonic())  # keep the beat, but never catch up in a burst
        for frame in frames:
            yield frame, frame is frames[-1]

        wake_at = min(next_tick, read_at + decoder.patience)
        if data := terminal.read(None if wake_at == inf else max(0, wake_at - monotonic())):
            events, read_at = decoder.feed(data), monotonic()
        else:
            events = decoder.flush() if monotonic() >= read_at + decoder.patience else []


def _ask_for_releases(terminal: Tty, decoder: Decoder) -> list[Frame]:
    """Every terminal answers the second question, so we need not wait out one that ignores the first.

    Returns what was typed meanwhile.
    """
    terminal.write("\x1b[?u\x1b[c")
    events, deadline = [], monotonic() + _ANSWER_WAIT
    while not decoder.identified and (left := deadline - monotonic()) > 0:
        events += decoder.feed(terminal.read(left))
    return events


def _within(events: list[Frame], rows: int) -> Iterator[Frame]:
    """Below the surface the mouse only finishes what it began on it."""
    for event in events:
        if event["event"] == "key" or event["row"] < rows:
            yield event
        elif event["kind"] in ("drag", "release") and rows:
            yield event | {"row": rows - 1}
