"""The paths in git's index."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


def spells_out(index: bytes) -> bool:
    """Whether each path surely stands in it whole: it is neither compressed nor split."""
    return index[4:8] != b"\0\0\0\4" and b"link\0" not in index


def paths(index: bytes, hash_size: int, read: Callable[[str], bytes]) -> list[bytes]:
    """All of them, sorted. `read` gives a file that lies beside the index, as the rest of a split one does."""
    own, rest = _entries(index, hash_size)
    while len(rest) > 8 + hash_size and not rest.startswith(b"link"):  # each extension is a name, a size and data
        rest = rest[8 + int.from_bytes(rest[4:8]) :]
    if not rest.startswith(b"link"):
        return own
    link = rest[8 : 8 + int.from_bytes(rest[4:8])]
    shared = _entries(read(f"sharedindex.{link[:hash_size].hex()}"), hash_size)[0]
    deleted = set(_bits(link[hash_size:], len(shared)))
    return sorted(own + [path for number, path in enumerate(shared) if number not in deleted])


def _bits(bitmap: bytes, most: int) -> Iterator[int]:
    """The positions that are set in an EWAH bitmap. A marker stands for a run of equal words, and some that follow."""
    size = min(8 + 8 * int.from_bytes(bitmap[4:8]), len(bitmap))
    words, position = (int.from_bytes(bitmap[at : at + 8]) for at in range(8, size, 8)), 0
    for marker in words:
        start, position = position, position + 64 * (marker >> 1 & 0xFFFFFFFF)
        if marker & 1:
            yield from range(start, min(position, most))
        for _, word in zip(range(marker >> 33), words, strict=False):
            yield from (position + bit for bit in range(64) if word >> bit & 1)
            position += 64


def _entries(index: bytes, hash_size: int) -> tuple[list[bytes], bytes]:
    """The sorted paths in an index of version 2 to 4, and the bytes after them. A damaged one gives those it can."""
    paths: list[bytes] = []
    compressed = index[4:8] == b"\0\0\0\4"
    position, path = 12, b""
    try:
        for _ in range(int.from_bytes(index[8:12])):
            start = position + 42 + hash_size
            if index[start - 2] & 0x40:  # it has more flags
                start += 2
            if compressed:  # a number says how much of the previous path to drop
                drop = index[start] & 0x7F
                while index[start] & 0x80:
                    start += 1
                    drop = (drop + 1) << 7 | index[start] & 0x7F
                position = index.index(0, start + 1) + 1
                path = path[: len(path) - drop] + index[start + 1 : position - 1]
            else:
                end = index.index(0, start)
                position += (end - position + 8) & ~7
                path = index[start:end]
            paths.append(path)
    except (IndexError, ValueError):
        return paths, b""
    return paths, index[position:]
