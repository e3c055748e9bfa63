"""The records of painted text. Import this under `TYPE_CHECKING` on the start-up path."""

from typing import Literal, NotRequired, TypedDict


class Span(TypedDict):
    """A stretch of text in one style."""

    text: str
    role: NotRequired[str]  # what the text means, such as "added": the harness picks the colour
    rgb: NotRequired[list[int]]
    bg: NotRequired[list[int]]


Line = list[Span]


class Painted(TypedDict):
    """Lines for the person to see."""

    shown: Literal["painted"]
    lines: list[Line]
