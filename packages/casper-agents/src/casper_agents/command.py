"""`casper-agent`: the tree of agents, for a person in another terminal or for a harness's widget."""

from __future__ import annotations

import argparse
import json
import os
import select
import shutil
import signal
import sys
import time
from typing import TYPE_CHECKING, Any

from casper_agents import display, records, results
from casper_core.caller import Caller

if TYPE_CHECKING:
    from casper_core.tools.wire import Line

_RECENT_HOURS = 24
_LINGER_SECONDS = 30  # of a finished agent in a widget
_POLL_SECONDS = 0.2
_WIDGET_ROWS, _WIDGET_COLS = 10, 100
_SGR = {"muted": "90", "dim": "2", "title": "1", "ok": "32", "warn": "33", "error": "31", "keyword": "35"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="casper-agent", description="Show casper's sub-agents.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("list", help=f"print your agents of the last {_RECENT_HOURS} hours")
    watch = verbs.add_parser("watch", help="keep them on the screen, until Ctrl+C")
    watch.add_argument("--json", action="store_true", help="for a harness: one caller's tree and notices, as events")
    watch.add_argument("--rows", type=_size, help="the most rows to draw")
    watch.add_argument("--cols", type=_size, help="the most columns to draw")
    options = parser.parse_args()

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.verb == "list":
            _write(_picture(None, shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000) + "\n")
        elif options.json:
            _report(_WIDGET_ROWS if options.rows is None else options.rows, options.cols or _WIDGET_COLS)
        else:
            _watch(options.rows, options.cols)
    except KeyboardInterrupt:
        pass


def _size(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"takes a whole number, not {text}")
    return int(text)


def _watch(rows: int | None, cols: int | None) -> None:
    """Print the tree whenever it changes. On a terminal each picture replaces the last; elsewhere it follows it."""
    terminal, last = sys.stdout.isatty(), None
    try:
        if terminal:
            _write("\x1b[?1049h\x1b[?25l")  # the alternate screen, without a cursor
        while True:
            size = shutil.get_terminal_size()
            picture = _picture(rows or size.lines, cols or size.columns - 1)
            if (picture, size) != last:
                _write("\x1b[H" + picture.replace("\n", "\x1b[K\n") + "\x1b[J" if terminal else f"{picture}\n\n")
                last = picture, size
            time.sleep(_POLL_SECONDS)
    finally:
        if terminal:
            _write("\x1b[?25h\x1b[?1049l")


def _picture(rows: int | None, cols: int) -> str:
    lines = display.tree(records.recent(_RECENT_HOURS * 3600), rows, cols, ids=True)
    return "\n".join(map(_coloured, lines)) or f"No agents in the last {_RECENT_HOURS} hours."


def _coloured(line: Line) -> str:
    roles = _SGR if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else {}
    return "".join(f"\x1b[{roles[s['role']]}m{s['text']}\x1b[0m" if s["role"] in roles else s["text"] for s in line)


def _report(rows: int, cols: int) -> None:
    """Print the caller's tree and notices as JSON events, until stdin ends."""
    caller, last = Caller.current(), None
    while True:
        agents = records.of_caller(caller)
        shown = [record for record in agents if record.active or time.time() - record.ended < _LINGER_SECONDS]
        draw = {"event": "draw", "lines": display.tree(shown, rows, cols), "active": sum(r.active for r in agents)}
        if draw != last:
            _emit(last := draw)
        for name, text in results.claim_notices(agents).items():
            _emit({"event": "notice", "id": name, "text": text})
        if select.select([0], [], [], _POLL_SECONDS)[0] and not os.read(0, 4096):
            return


def _emit(event: dict[str, Any]) -> None:
    _write(json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n")


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
