"""`casper-agent`: watching, reading, steering and stopping agents, for a person in any terminal."""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import sys
import time
from typing import TYPE_CHECKING

from casper_agents import display, events, records, results, tree
from casper_agents.transcript import UNREAD, Transcript, in_common
from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.system.escapes import harmless

if TYPE_CHECKING:
    from casper_agents.records import Record
    from casper_core.tools.wire import Line

_RECENT_HOURS = 24
_WIDGET_ROWS, _WIDGET_COLS = 10, 100
_SGR = {"muted": "90", "dim": "2", "title": "1", "ok": "32", "warn": "33", "error": "31", "keyword": "35"}


def main() -> None:
    options = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(options)
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:  # as under `| head`
        os._exit(1)
    except Failure as error:
        sys.exit(f"casper-agent: {harmless(str(error))}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="casper-agent", description="Watch, steer and stop casper's sub-agents.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("list", help=f"print your agents of the last {_RECENT_HOURS} hours")
    watch = verbs.add_parser("watch", help="keep them on the screen, until Ctrl+C")
    show = verbs.add_parser("show", help="print an agent's conversation; on a terminal, follow it to its end")
    steer = verbs.add_parser("steer", help="send a running agent a message")
    stop = verbs.add_parser("stop", help="end an agent and all that it started")
    for verb in (show, steer, stop):
        verb.add_argument("id", help="as `list` prints it")
    steer.add_argument("message", nargs="+")
    watch.add_argument("--rows", type=_size, help="the most rows to draw")
    for verb in (watch, show):
        verb.add_argument("--cols", type=_size, help="the most columns to draw")
        verb.add_argument("--json", action="store_true", help="for a harness: print events until stdin ends")
    return parser


def _size(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"takes a whole number, not {text}")
    return int(text)


def _run(options: argparse.Namespace) -> None:
    match options.verb:
        case "list":
            _write(_picture(None, shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000) + "\n")
        case "watch" if options.json:
            events.watch(_WIDGET_ROWS if options.rows is None else options.rows, options.cols or _WIDGET_COLS)
        case "watch":
            _watch(options.rows, options.cols)
        case "show" if options.json:
            events.show(_find(options.id), options.cols or _WIDGET_COLS)
        case "show":
            _show(_find(options.id))
        case "steer":
            if not (message := " ".join(options.message)).strip():
                raise Failure("the message is empty")
            _report(results.send_steer(_find(options.id), message, by_person=True), "The message is queued.")
        case "stop":
            _report(results.send_stop(_find(options.id), results.STOPPED_BY_PERSON), "")


def _find(name: str) -> Record:
    return records.find(name, Caller.current(), "`casper-agent list` shows them")


def _report(record: Record, first: str) -> None:
    _write(harmless(f"{first}\n{display.report(record)}").strip() + "\n")


def _show(record: Record) -> None:
    """Print the conversation and then how the agent stands. On a terminal, print it as it grows until the end."""
    transcript, printed, live = Transcript(record), "", sys.stdout.isatty()
    while True:
        following = live and record.active
        # A message that waits has no place in the order yet, and what is printed cannot be moved.
        blocks = [block for block in transcript.blocks(record) if not (following and block.role == UNREAD)]
        text = harmless("\n\n".join(map(str, blocks)))
        if not printed.startswith(text):
            same = len(printed) if text.startswith(printed) else in_common(printed, text)
            if same < len(printed):  # a draft was given up, as when a request is tried again
                same = text.rfind("\n", 0, same) + 1
                _write("\n")
            _write(text[same:])
            printed = text
        if not following:
            break
        time.sleep(tree.FRAME_SECONDS)
        record = records.read(record.id)
    _write("\n\n" if printed else "")
    _report(record, "")


def _watch(rows: int | None, cols: int | None) -> None:
    """Print the tree whenever it changes. On a terminal each picture replaces the last; elsewhere it follows it."""
    terminal, last = sys.stdout.isatty(), None
    try:
        if terminal:
            _write("\x1b[?1049h\x1b[?25l")  # the alternate screen, without a cursor
        while True:
            size = shutil.get_terminal_size()
            picture = _picture(rows or size.lines, cols or size.columns - 1, spinning=terminal)
            if (picture, size) != last:
                _write("\x1b[H" + picture.replace("\n", "\x1b[K\n") + "\x1b[J" if terminal else f"{picture}\n\n")
                last = picture, size
            time.sleep(tree.FRAME_SECONDS)
    finally:
        if terminal:
            _write("\x1b[?25h\x1b[?1049l")


def _picture(rows: int | None, cols: int, spinning: bool = False) -> str:
    lines = tree.draw(records.recent(_RECENT_HOURS * 3600), rows, cols, ids=True, spinning=spinning)
    return "\n".join(map(_coloured, lines)) or f"No agents in the last {_RECENT_HOURS} hours."


def _coloured(line: Line) -> str:
    roles = _SGR if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else {}
    return "".join(f"\x1b[{roles[s['role']]}m{s['text']}\x1b[0m" if s["role"] in roles else s["text"] for s in line)


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
