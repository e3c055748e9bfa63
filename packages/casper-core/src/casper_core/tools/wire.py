"""The records that cross the wire to a harness. Import this under `TYPE_CHECKING` on the start-up path."""

from typing import NotRequired, TypedDict


class Span(TypedDict):
    """A stretch of text in one style."""

    text: str
    role: NotRequired[str]  # one of `shown.ROLES`, which the harness colours
    rgb: NotRequired[list[int]]
    bg: NotRequired[list[int]]


Line = list[Span]
