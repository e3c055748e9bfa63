"""One large file, which ripgrep reads by itself: that is several times quicker than even reading it here."""

from __future__ import annotations

from casper_files.search import ripgrep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_files.search.pattern import Pattern

FEW = 2000  # candidates
_MOST_BYTES = 16 << 20


def excerpts(pattern: Pattern, descriptor: int, before: int, after: int) -> list[tuple[int, bytes]] | None:
    """Each run of candidates with their context, and the number of its first line. None unless they are few."""
    options = "--line-number", f"--max-count={FEW}", f"--before-context={before}", f"--after-context={after}"
    output = bytearray()
    for piece in ripgrep.narrow_file(pattern.call, pattern.tree, descriptor, *options):
        output += piece
        if len(output) > _MOST_BYTES:
            return None
    runs: list[tuple[int, list[bytes]]] = []
    candidates = 0
    for record in bytes(output).split(b"\n"):  # `12:a candidate`, `13-its context`, or `--`
        if digits := len(record) - len(record.lstrip(b"0123456789")):
            number, candidates = int(record[:digits]), candidates + record.startswith(b":", digits)
            if not runs or runs[-1][0] + len(runs[-1][1]) != number:
                runs.append((number, []))
            runs[-1][1].append(record[digits + 1 :] + b"\n")
    return [(number, b"".join(lines)) for number, lines in runs] if candidates < FEW else None
