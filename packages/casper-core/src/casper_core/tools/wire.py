"""The records that cross the wire to a harness. Import this under `TYPE_CHECKING` on the start-up path."""

from typing import Any, Literal, NotRequired, TypedDict, final

from casper_core.paint.types import Line as Line
from casper_core.paint.types import Painted as Painted
from casper_core.paint.types import Span as Span


class Card(TypedDict):
    """A tool as it is described to a model."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema
    needs: NotRequired[str]  # one of `registry.NEEDS`
    deferred: NotRequired[bool]  # the model is told of it only once a result `unlocks` it


class Option(TypedDict):
    """One of the answers that a question offers."""

    id: str
    label: str
    about: NotRequired[str]


class Ask(TypedDict):
    """A question for the person. The harness runs the call again with the answer."""

    shown: Literal["ask"]
    question: str
    options: list[Option]
    detail: NotRequired[list[Line]]


class SurfaceRequest(TypedDict):
    """A request for part of the person's screen. The harness runs the call again when the surface has ended."""

    shown: Literal["surface"]
    rows: int
    about: str
    tick: NotRequired[int]  # milliseconds between frames


Shown = Painted | Ask | SurfaceRequest


class Image(TypedDict):
    """A picture for the model."""

    data: str  # in base64
    media_type: str


class Result(TypedDict):
    """The outcome of a call. The model reads `said`, and only the person sees `shown`."""

    said: str
    failed: NotRequired[bool]
    shown: NotRequired[Shown]
    images: NotRequired[list[Image]]
    unlocks: NotRequired[list[str]]  # the names of deferred tools
    # These pass from the tool to the harness as they are, unless `Harness.finish` changes them.
    brief: NotRequired[object]
    back: NotRequired[object]
    keep: NotRequired[object]


@final
class Picture(TypedDict):
    """What a surface wants drawn, before it is fitted to the size granted."""

    lines: list[Line]
    cursor: object  # {row, col}, not yet checked


@final
class Ending(TypedDict):
    """A surface's last word, with which its call resumes."""

    answered: str
