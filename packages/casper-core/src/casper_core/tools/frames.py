"""The frames that a surface and its harness exchange, as docs/wire.md gives them. Import this under `TYPE_CHECKING`."""

from typing import Literal, NotRequired, TypedDict

from casper_core.tools.wire import Line


class Size(TypedDict):
    """The part of the screen that the harness grants."""

    rows: int
    cols: int
    holds: bool  # the release of a key is reported


class Open(Size):
    event: Literal["open"]
    args: NotRequired[object]  # the driver takes these out before a surface sees the frame


class Resize(Size):
    event: Literal["resize"]


class Key(TypedDict):
    event: Literal["key"]
    key: str
    state: Literal["down", "repeat", "up"]


class Mouse(TypedDict):
    event: Literal["mouse"]
    kind: str
    button: str | None
    row: int
    col: int


class Tick(TypedDict):
    event: Literal["tick"]


class Close(TypedDict):
    event: Literal["close"]


class Answer(TypedDict):
    """The harness's reply to a `Wonder`. Its fields are as they were sent, and None if they were not."""

    event: Literal["answer"]
    wondered: object
    answer: object  # "told", with `said`, or "refused", with `because`
    said: object
    because: object


class Cursor(TypedDict):
    row: int
    col: int


class Draw(TypedDict):
    event: Literal["draw"]
    lines: list[Line]
    cursor: NotRequired[Cursor]


class Done(TypedDict):
    event: Literal["done"]
    answered: str


class Wonder(TypedDict):
    """A surface's question to the harness, such as which model is in use."""

    event: Literal["ask"]
    wondered: int  # counts the questions, from 1
    wonder: str
    args: object


Input = Open | Resize | Key | Mouse | Tick | Close  # what a surface is given
Reply = Draw | Done  # what it gives back
