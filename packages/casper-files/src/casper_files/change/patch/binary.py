"""Git's binary patches: zlib data in base 85, which is either the new contents or steps that build them."""

from __future__ import annotations

import base64
import hashlib
import zlib
from collections.abc import Iterator
from itertools import islice, takewhile
from string import ascii_lowercase, ascii_uppercase

from casper_core.errors import Failure

_LENGTHS = ascii_uppercase + ascii_lowercase


def has_id(data: bytes, abbreviated: str) -> bool:
    """Whether git would give `data` this name."""
    blob = b"blob %d\0" % len(data) + data
    return any(hashlib.new(kind, blob).hexdigest().startswith(abbreviated) for kind in ("sha1", "sha256"))


def patched(old: bytes, lines: list[str], max_bytes: int) -> bytes:
    try:
        method, _, announced = lines[0].partition(" ")
        if (size := int(announced)) > max_bytes:
            raise OverflowError
        packed = b"".join(
            base64.b85decode(line[1:])[: _LENGTHS.index(line[0]) + 1] for line in takewhile(bool, lines[1:])
        )
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(packed, size + 1)
        if len(data) != size or not unpacker.eof:
            raise ValueError
        return data if method == "literal" else _build(old, iter(data), max_bytes)
    except OverflowError:
        raise Failure(f"its new contents would be over the limit of {max_bytes / (1 << 20):g} MiB") from None
    except (ValueError, StopIteration, zlib.error):
        raise Failure("its binary patch is damaged; make it again with `git diff --binary`") from None


def _build(old: bytes, steps: Iterator[int], max_bytes: int) -> bytes:
    old_size, size = _number(steps), _number(steps)
    if size > max_bytes:
        raise OverflowError
    new = bytearray()
    for step in steps:
        if step & 0x80:
            # Its low bits tell which bytes of an offset and a length follow.
            fields = bytes([next(steps) if step >> bit & 1 else 0 for bit in range(7)])
            start, length = int.from_bytes(fields[:4], "little"), int.from_bytes(fields[4:], "little") or 0x10000
            new += old[start : start + length]
        else:
            new += bytes(islice(steps, step))
        if len(new) > size:
            break
    if (old_size, size) != (len(old), len(new)):
        raise ValueError
    return bytes(new)


def _number(steps: Iterator[int]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = next(steps)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError
