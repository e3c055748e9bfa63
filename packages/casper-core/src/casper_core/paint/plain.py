"""The painter for text with no roles."""

from __future__ import annotations

from casper_core.paint.spans import paint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.paint.types import Painted


def plain(text: str) -> Painted:
    return paint(text, lambda kept: [("text", kept)])
