"""Hiding text from a parser without moving the rest."""

import re


def blanked(source: bytes, *shapes: bytes) -> bytes:
    """`source` with white space for the first group of every match of `shapes`."""
    kept = bytearray(source)
    for shape in shapes:
        for match in re.finditer(shape, bytes(kept)):
            kept[match.start(1) : match.end(1)] = blank(match[1])
    return bytes(kept)


def blank(text: bytes) -> bytes:
    """As many bytes and lines of white space."""
    return b"\n".join(b" " * len(line) for line in text.split(b"\n"))
