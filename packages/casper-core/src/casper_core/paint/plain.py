"""Text with no roles."""

from __future__ import annotations

from casper_core.paint.spans import paint


def plain(text: str) -> dict[str, object]:
    return paint(text, lambda kept: [("text", kept)])
