"""The waits, written once for Program and AsyncProgram.

Each is a generator. It looks at the connection, and yields the most seconds to wait for output before it looks again.
"""

import inspect
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from math import inf
from time import monotonic
from typing import Any, TypeVar

from ._connection import Connection
from ._locate import Location, Needle, Wanted, needles_of, pattern_of
from ._row import cells_of
from ._snapshot import Snapshot
from ._terminal import Terminal

T = TypeVar("T")
Steps = Generator[float, None, T]
Predicate = Callable[[Snapshot], T | None] | Callable[[], T | None]

TIMEOUT = 10.0

_POLL = 0.05  # seconds; a frame that is given up, or what a predicate asks about, changes things without any output
_LONGEST_CATCH_UP = 0.25  # seconds
_NEVER, _END = re.compile("(?!)"), re.compile("")
_DRAWN_CURSORS = set(" _|█▉▊▋▌▍▎▏▁▂")


class End(Enum):
    """As one of expect()'s choices: the program has exited, and none of the others is in what it wrote."""

    EOF = "EOF"


EOF = End.EOF
Expectable = Needle | End | Sequence[Needle | End]
Clickable = Wanted | Location | Sequence[Location]


class WaitError(TimeoutError):
    """What was waited for did not come in time, or the program exited without it. The message shows the screen."""


@dataclass(frozen=True, slots=True)
class Expected:
    """What expect() found: which of the list, the text since the previous match, and the match."""

    index: int
    before: str
    match: re.Match[str]
    dropped: int = 0  # characters that are missing from the start of `before`, after millions went unmatched


def expect(connection: Connection, what: Expectable, timeout: float | None) -> Steps[Expected]:
    choices: list[Any] = list(what) if isinstance(what, list | tuple) else [what]
    patterns = [pattern_of(needle) for needle in needles_of([_NEVER if each is EOF else each for each in choices])]
    terminal = connection.terminal

    def look() -> Expected | None:
        text = terminal.unread(whole_frames=not connection.ended)
        found = _earliest(patterns, text)
        if not found and EOF in choices and connection.ended:
            found = choices.index(EOF), next(_END.finditer(text, len(text)))
        if not found:
            return None
        (index, match), dropped = found, terminal.transcript.dropped
        terminal.transcript.consume(match.end())
        return Expected(index, text[: match.start()], match, dropped)

    if found := (yield from until(connection, look, timeout)):
        return found
    wanted = f"{what!r} in its output since the last match"
    if terminal.transcript.dropped:
        wanted += f" (the first {terminal.transcript.dropped:,} characters of which were too many to keep)"
    raise missed(connection, timeout, f"did not have {wanted}", f"without {wanted}")


def wait_for(connection: Connection, what: Wanted, timeout: float | None, scrollback: bool) -> Steps[re.Match[str]]:
    patterns = [pattern_of(needle) for needle in needles_of(what)]
    if match := (yield from until(connection, lambda: _search(connection.shown(), patterns, scrollback), timeout)):
        return match
    raise missed(connection, timeout, f"did not show {what!r}", f"without showing {what!r}")


def wait_gone(connection: Connection, what: Wanted, timeout: float | None) -> Steps[None]:
    if not (yield from until(connection, lambda: not shows(connection.shown(), what), timeout)):
        raise missed(connection, timeout, f"did not stop showing {what!r}", f"still showing {what!r}")


def wait_until(connection: Connection, predicate: Predicate[T], timeout: float | None) -> Steps[T]:
    if not callable(predicate) or inspect.iscoroutinefunction(predicate):
        raise TypeError(f"wait_until() takes a plain function of a snapshot, or of nothing, not {predicate!r}")
    ask: Callable[..., T | None] = predicate
    takes_snapshot = _needs_argument(ask)

    def look() -> T | None:
        return ask(connection.shown().snapshot()) if takes_snapshot else ask()

    if result := (yield from until(connection, look, timeout)):
        return result
    name = getattr(predicate, "__name__", repr(predicate))
    raise missed(connection, timeout, f"did not make {name} true", f"without making {name} true")


def wait_clickable(connection: Connection, what: Clickable, button: str, timeout: float | None) -> Steps[Location]:
    """Programs often draw before they ask for the mouse, and a click until then would be lost."""
    given: list[Any] = [what] if isinstance(what, Location) or not isinstance(what, list | tuple) else list(what)
    places = [each for each in given if isinstance(each, Location)]
    needles = needles_of([place.text for place in places] or given)
    what = places[0].text if places else what

    def find() -> list[Location]:
        found = connection.shown().find_all(needles)
        return [each for each in found if not places or each[:2] in [place[:2] for place in places]]

    def look() -> list[Location]:
        listening = connection.terminal.encode_mouse("press", 0, 0, button)
        found = find()
        return found if listening or len(found) > 1 else []

    found = yield from until(connection, look, timeout)
    if found and len(found) > 1:
        listed = ", ".join(f"({place.row}, {place.col})" for place in found[:10]) + (", …" if found[10:] else "")
        advice = "name it more exactly, or pass one place from find_all()"
        raise _failure(connection, f"shows {what!r} {len(found)} times, at {listed}, which is ambiguous: {advice}")
    if found:
        return found[0]
    if find():
        raise missed(connection, timeout, f"shows {what!r} but did not ask for the mouse", "without taking the click")
    raise missed(connection, timeout, f"did not show {what!r}", f"without showing {what!r}")


def wait_no_echo(connection: Connection, timeout: float | None) -> Steps[None]:
    if not (yield from until(connection, lambda: not connection.ended and not connection.child.echoes(), timeout)):
        raise missed(connection, timeout, "did not turn echo off", "without turning echo off")


def wait_exit(connection: Connection, timeout: float | None) -> Steps[int]:
    yield from until(connection, lambda: connection.ended, timeout)
    if connection.child.status is None:
        why = "was closed" if connection.closed else f"was still running after {timeout:g} s"
        raise _failure(connection, why)
    return connection.child.status


def wait_quiet(connection: Connection, seconds: float, timeout: float | None) -> Steps[None]:
    deadline, quiet_at = inf if timeout is None else _after("timeout", timeout), _after("seconds", seconds)
    writes, seen = connection.writes, [connection.shown().snapshot()]
    while not connection.ended:
        yield min(connection.terminal.frame_deadline or quiet_at, deadline) - monotonic()
        if connection.terminal.frame_deadline is None:
            noisy = False
            if connection.writes != writes:
                writes, seen = connection.writes, [*seen[-2:], connection.terminal.snapshot()]
                noisy = not _blinked(seen)
            if noisy:
                quiet_at = monotonic() + seconds
            elif monotonic() >= quiet_at:
                return
        if not connection.ended and monotonic() >= deadline:
            raise _failure(connection, f"was not quiet for {seconds:g} s within {timeout:g} s")


def until(connection: Connection, look: Callable[[], T], timeout: float | None) -> Steps[T]:
    """The first true result; or the last one, when the time is up or the program has exited."""
    deadline = inf if timeout is None else _after("timeout", timeout)
    while True:
        ended, began = connection.ended, monotonic()
        result = look()
        now = monotonic()
        if result or ended or now >= deadline:
            return result
        yield min(deadline - now, _POLL)
        # A slow look, such as a pattern over megabytes, must leave as much time for reading.
        while (left := now + min(now - began, _LONGEST_CATCH_UP) - monotonic()) > 0 and not connection.ended:
            yield left


def _after(name: str, seconds: float) -> float:
    try:
        return monotonic() + seconds
    except TypeError:
        raise TypeError(f"{name} is a number of seconds, not {seconds!r}") from None


def _earliest(patterns: list[re.Pattern[str]], text: str) -> tuple[int, re.Match[str]] | None:
    """The match that starts first, and which pattern made it. The first in the list wins a tie."""
    found = [(index, match) for index, pattern in enumerate(patterns) if (match := pattern.search(text))]
    return min(found, key=lambda each: each[1].start(), default=None)


def shows(terminal: Terminal, what: Wanted) -> bool:
    return bool(_search(terminal, [pattern_of(needle) for needle in needles_of(what)], scrollback=False))


def _search(terminal: Terminal, patterns: list[re.Pattern[str]], scrollback: bool) -> re.Match[str] | None:
    for text in _readings(terminal, scrollback):
        if found := _earliest(patterns, text):
            return found[1]
    return None


def _readings(terminal: Terminal, scrollback: bool) -> Iterator[str]:
    """The screen as it is; with wrapped rows joined; and with the spaces before the cursor, which end a prompt."""
    yield terminal.text(scrollback=scrollback)
    yield terminal.text(scrollback=scrollback, unwrap=True)
    snapshot = terminal.snapshot()
    lines, (row, col, _) = terminal.lines(), terminal.cursor
    before_cursor = "".join(cell.text for cell in cells_of(snapshot.rows[row], col) if cell.col < col)
    lines[row] = max(lines[row], before_cursor, key=len)
    yield "\n".join(lines).rstrip("\n")


def _needs_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # one written in C may not say
        pass
    return False


def _blinked(seen: list[Snapshot]) -> bool:
    """Whether one cell has changed and changed back, as the cursor that Textual draws in an input does."""
    if len(seen) < 3 or seen[0].rows != seen[2].rows or len(rows := seen[2].changed_since(seen[1])) != 1:
        return False
    was, now = (cells_of(snapshot.rows[rows[0]], snapshot.cols) for snapshot in seen[1:])
    changed = [{old.text, new.text} for old, new in zip(was, now, strict=False) if old != new]
    return len(changed) == 1 and (len(changed[0]) == 1 or changed[0] <= _DRAWN_CURSORS)


def missed(connection: Connection, timeout: float | None, in_time: str, at_exit: str) -> WaitError:
    if not connection.ended:
        return _failure(connection, f"{in_time} within {timeout:g} s")
    status = connection.child.status
    return _failure(connection, f"was closed {at_exit}" if status is None else f"exited with status {status} {at_exit}")


def _failure(connection: Connection, what: str) -> WaitError:
    terminal = connection.shown()
    if terminal is not connection.terminal:
        what += ", and is in the middle of a synchronized frame"
    rule = "-" * min(terminal.cols, 80)
    return WaitError(f"{connection.name} {what}. The screen:\n{rule}\n{terminal.text()}\n{rule}")
