"""The last step of every painter: runs of text become lines of spans that are safe to draw."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from casper_core.paint.types import Painted

    Run = tuple[str, str]  # a role and its text, which may cross lines

MOST_CHARACTERS = 1 << 20
MOST_LINES = 20_000
MOST_PIECES = 100_000


def paint(text: str, runs: Callable[[str], Iterable[Run]], tab: int = 4) -> Painted:
    """The `shown` for `text`, which `runs` divides into roles. Past the limits above, a last line says so."""
    lines: list[list[tuple[str, list[str]]]] = [[]]
    cut = len(text) > MOST_CHARACTERS
    column = pieces_seen = 0
    for role, run in runs(text[:MOST_CHARACTERS].replace("\r\n", "\n")):
        for index, piece in enumerate(run.split("\n", MOST_LINES + 1)):
            if index:
                lines.append([])
                column = 0
            if not piece:
                continue
            if not piece.isprintable():
                piece = _drawable(piece, column % tab, tab)
            column += len(piece)
            line = lines[-1]
            if line and line[-1][0] == role:
                line[-1][1].append(piece)
            else:
                line.append((role, [piece]))
            pieces_seen += 1
        if len(lines) > MOST_LINES + 1 or pieces_seen > MOST_PIECES:
            cut = True
            break
    if not lines[-1]:
        lines.pop()
    if cut or len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [[("muted", ["… the rest is too long to show"])]]
    return {
        "shown": "painted",
        "lines": [[{"role": role, "text": "".join(pieces)} for role, pieces in line] for line in lines],
    }


def _drawable(piece: str, column: int, tab: int) -> str:
    """`piece` with spaces for tabs and pictures for control characters, so nothing moves the harness's cursor."""
    piece = (" " * column + piece.replace("\r", "␍")).expandtabs(tab)[column:]
    return piece if piece.isprintable() else piece.translate(_Pictures())


class _Pictures(dict[int, int]):
    """A table for `str.translate` that gives each control character something visible, such as ␛ for ESC."""

    def __missing__(self, code: int) -> int:
        if code < 0x20:
            picture = 0x2400 + code
        elif code == 0x7F:
            picture = 0x2421
        else:
            picture = 0xFFFD if 0x80 <= code < 0xA0 or 0xD800 <= code < 0xE000 or code in (0x2028, 0x2029) else code
        self[code] = picture
        return picture
