"""Keeping a file's own bytes where its code page has two codes for one character.

Shift-JIS has `纊` as both ED40 and FA5C. Encoding the whole text again would change one into the other.
"""

from __future__ import annotations

import codecs
import io

from casper_core.errors import Failure
from casper_core.system.text import split_lines
from casper_files.change.diff.alignment import differences

_MOST_BYTES = 2 << 20  # to decode a byte at a time


def encode_like(data: bytes, text: str, codec: str) -> bytes:
    """`text` encoded, with the bytes of `data` for every character that the two share."""
    old, new = split_lines(data.decode(codec, "surrogateescape")), split_lines(text)
    lines = io.BytesIO(data).readlines()
    parts: list[bytes] = []
    done = 0
    for start, end, new_start, new_end in differences(old, new):
        parts += lines[done:start]
        parts.append(_by_character(b"".join(lines[start:end]), "".join(new[new_start:new_end]), codec))
        done = end
    return b"".join(parts + lines[done:])


def _by_character(data: bytes, text: str, codec: str) -> bytes:
    if data.decode(codec, "surrogateescape").encode(codec, "surrogateescape") == data:
        return text.encode(codec, "surrogateescape")
    if len(data) > _MOST_BYTES:
        raise Failure("the changed lines are too long to keep their bytes; convert the file first, as with `iconv`")
    old, codes = _characters(data, codec)
    parts: list[bytes] = []
    done = 0
    for start, end, new_start, new_end in differences(old, list(text)):
        parts += codes[done:start]
        parts.append(text[new_start:new_end].encode(codec, "surrogateescape"))
        done = end
    return b"".join(parts + codes[done:])


def _characters(data: bytes, codec: str) -> tuple[list[str], list[bytes]]:
    """The characters of `data`, and the bytes of each. Some that come out together count as one."""
    decoder = codecs.getincrementaldecoder(codec)("surrogateescape")
    characters, codes = [], []
    start = 0
    for end in range(1, len(data) + 1):
        if character := decoder.decode(data[end - 1 : end], end == len(data)):
            characters.append(character)
            codes.append(data[start : end - len(decoder.getstate()[0])])
            start += len(codes[-1])
    return characters, codes
