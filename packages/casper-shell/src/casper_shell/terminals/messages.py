"""The messages between casper and a terminal's holder. Import this under `TYPE_CHECKING`."""

from typing import Literal, NotRequired, TypedDict, final

from casper_core.tools import frames
from casper_core.tools.wire import Line


class UseArguments(TypedDict):
    """What one call types and waits for."""

    wait: float
    type: NotRequired[str]
    press: NotRequired[list[str]]  # as `keyboard.py` takes them
    pattern: NotRequired[str | None]
    rows: NotRequired[int | None]
    cols: NotRequired[int | None]
    paint: NotRequired[bool]
    only_new: NotRequired[bool]


@final
class Use(TypedDict):
    """To the holder, from a call. The answer is a `Screen` with `matched`."""

    use: UseArguments


@final
class Forward(TypedDict):
    """To the holder: a person's surface frame. The answer is a `Draw`."""

    frame: frames.Input


@final
class Draw(TypedDict, total=False):
    """From the holder: what a person sees. Empty when nothing has changed."""

    draw: list[Line]
    cursor: frames.Cursor | None


@final
class Screen(TypedDict):
    """From the holder: the terminal as text. Every peer is also sent one when the program ends."""

    state: Literal["running", "ended"]
    screen: str
    scrolled: str  # the lines that left the screen since the model last saw it
    cursor: frames.Cursor
    rows: int
    cols: int
    attached: bool  # a person is watching
    stopped: NotRequired[str | None]  # why it was ended, if it did not end by itself
    code: NotRequired[int | None]
    signal: NotRequired[str]
    new: NotRequired[str | None]  # the lines drawn since the last reply; none under a full-screen program
    overflowed: NotRequired[bool]  # more was drawn than `new` holds
    brackets: NotRequired[bool]  # the program tells a paste from typing
    matched: NotRequired[bool]
    on_screen: NotRequired[bool]  # the pattern was not in what is new, but is on the screen
    lines: NotRequired[list[Line] | None]


class Scrolled(TypedDict):
    """Lines that left the screen, and the file that keeps them."""

    lines: int
    path: str | None


class Report(TypedDict, total=False):
    """What `casper.term` gives Lua: a `Screen`, or a `ledger.Status` once the holder has gone."""

    id: str
    command: str
    state: Literal["running", "ended", "dead"]
    seconds: int
    screen: str
    scrolled: Scrolled | None
    cursor: frames.Cursor
    rows: int
    cols: int
    attached: bool
    stopped: str | None
    code: int | None
    signal: str
    new: str | None
    overflowed: bool
    brackets: bool
    matched: bool
    on_screen: bool
    lines: list[Line] | None
    unsent: bool  # the call's input came too late
