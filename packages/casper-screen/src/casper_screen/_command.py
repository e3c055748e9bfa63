"""casper-screen: run a program, do things to it in order, and print its screen."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._input import parse_key
from ._program import Program, spawn
from ._waits import TIMEOUT, WaitError

_WAITS = ("until", "match", "quiet", "wait")
_START = 1.0  # seconds that a program gets to show something, when the first step does not say what to wait for

# Letting the screen settle: the seconds of quiet to wait for, and the most to spend on it.
_BEFORE_INPUT = (0.1, 0.5)
_AFTER_LAST_INPUT = (0.4, 2.0)
_AFTER_LAST_WAIT = (0.05, 0.2)  # for the rest of the frame
_WITHOUT_STEPS = (2.0, 2.0)  # most likely the program will exit

_EPILOG = """\
Steps run in the order given. Where no step says what to wait for, the screen gets a moment to settle.
Exit status: 0 if every step was done, 1 if a wait failed, 2 for bad usage, 126 or 127 if COMMAND could not start.

example:
  casper-screen --until a.txt --type ihello --press esc --type :x --press enter --wait -- vim a.txt
"""


class _Step(argparse.Action):
    """Adds to one list, so that steps of different kinds keep their order."""

    def __call__(self, _: object, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        options.steps = [*options.steps, (self.dest, value)]


def _keys(names: str) -> list[str]:
    keys = names.split() or [names]
    try:
        for key in keys:
            parse_key(key)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return keys


def _pattern(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source, re.MULTILINE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{source!r} is not a regular expression: {error}") from None


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds, such as 5 or 0.5")
    return float(text)


def _pair(text: str) -> tuple[int, int]:
    if not (pair := re.fullmatch(r"(\d{1,4}),(\d{1,4})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers with a comma between them, such as 24,80")
    return int(pair[1]), int(pair[2])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="casper-screen",
        usage="%(prog)s [OPTION…] [STEP…] -- COMMAND [ARGUMENT…]",
        description="Run a program on a terminal of its own, do the steps, and print its screen.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(steps=[])
    option = parser.add_argument
    option("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    option("--rows", type=int, default=24, metavar="N", help="default: %(default)s")
    option("--cols", type=int, default=80, metavar="N", help="default: %(default)s")
    option("--cwd", metavar="DIR", help="where to run COMMAND")
    option("--timeout", type=_seconds, default=TIMEOUT, metavar="SECONDS", help="for each wait; default: %(default)g")
    option("--svg", metavar="FILE", help="write a picture of the final screen")
    option("--record", metavar="FILE", help="write an asciicast")
    option("--scrollback", action="store_true", help="search and print what scrolled off, too")
    step = parser.add_argument_group("steps").add_argument
    step("--type", action=_Step, metavar="TEXT", help="type text; no Enter is implied")
    step("--press", action=_Step, type=_keys, metavar="KEYS", help="press keys, such as enter or 'ctrl+x y'")
    step("--paste", action=_Step, metavar="TEXT", help="paste text")
    step("--click", action=_Step, type=_pair, metavar="ROW,COL", help="click the left button; counted from 0")
    step("--resize", action=_Step, type=_pair, metavar="ROWS,COLS", help="change the size")
    step("--until", action=_Step, metavar="TEXT", help="wait for text")
    step("--match", action=_Step, type=_pattern, metavar="REGEX", help="wait for a regular expression")
    step("--quiet", action=_Step, type=_seconds, metavar="SECONDS", help="wait for that long without output")
    step("--wait", action=_Step, nargs=0, help="wait for COMMAND to exit, and exit with its status")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        parser.error("name the program to run after --, as in: casper-screen -- ls -l")
    try:
        with spawn(command, rows=options.rows, cols=options.cols, cwd=options.cwd, record=options.record) as program:
            try:
                return _perform(program, options)
            finally:
                _print(program.terminal.text(scrollback=options.scrollback))
                if options.svg:
                    Path(options.svg).write_text(program.terminal.snapshot().svg(), encoding="utf-8")
    except WaitError as error:
        return _complain(str(error).partition(". The screen:\n")[0], 1)
    except ValueError as error:
        return _complain(str(error), 2)
    except OSError as error:
        status = 1 if error.filename != command[0] else 127 if isinstance(error, FileNotFoundError) else 126
        return _complain(f"{error.filename}: {error.strerror}" if error.filename else str(error), status)
    except KeyboardInterrupt:
        return 130


def _perform(program: Program, options: argparse.Namespace) -> int:
    status, waited = 0, False
    if options.steps and options.steps[0][0] not in _WAITS:
        with suppress(WaitError):
            program.wait_for(re.compile(r"\S"), _START)
    for step, value in options.steps:
        if step not in _WAITS and not waited:
            _settle(program, *_BEFORE_INPUT)
        waited = step in _WAITS
        match step:
            case "type":
                program.type(value)
            case "press":
                program.press(*value)
            case "paste":
                program.paste(value)
            case "click":
                program.click(*value)
            case "resize":
                program.resize(*value)
            case "until" | "match":
                program.wait_for(value, options.timeout, scrollback=options.scrollback)
            case "quiet":
                program.wait_quiet(value, options.timeout)
            case "wait":
                status = program.wait(options.timeout)
    _settle(program, *(_AFTER_LAST_WAIT if waited else _AFTER_LAST_INPUT if options.steps else _WITHOUT_STEPS))
    return status if status >= 0 else 128 - status


def _settle(program: Program, quiet: float, longest: float) -> None:
    with suppress(WaitError):
        program.wait_quiet(quiet, timeout=longest)


def _print(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode() + b"\n" if text else b"")
        sys.stdout.flush()
    except BrokenPipeError:  # as under `head`; without this Python would complain again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _complain(why: str, status: int) -> int:
    print(f"casper-screen: {why}", file=sys.stderr)
    return status
