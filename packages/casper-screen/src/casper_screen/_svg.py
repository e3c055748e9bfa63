"""A snapshot as an SVG picture.

Braille, blocks and plain box lines are drawn as shapes: fonts leave gaps between them, or lack them.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from ._row import Cell, Run, cells_of
from ._style import RGB, Style

_WIDTH, _HEIGHT = 9, 18  # of a cell
_BASELINE = 14
_MARGIN = 12
_FONT = "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,'Liberation Mono',monospace\" font-size=\"15\""
_NOT_XML = re.compile("[\ufffe\uffff]")

Box = tuple[float, float, float, float]  # left, top, width and height within a cell


def _shapes() -> dict[str, list[Box]]:
    w, h = _WIDTH, _HEIGHT
    # Braille dots in the order of their bits. They are evenly spaced across cells, so that they work as pixels.
    places = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
    dots = [(x * w / 2 + 0.5, y * h / 4 + 0.5, w / 2 - 1, h / 4 - 1) for x, y in places]
    quadrants = [(x, y, w / 2, h / 2) for y in (0, h / 2) for x in (0, w / 2)]
    arms: list[Box] = [(0, 8, 5, 1), (4, 8, w - 4, 1), (4, 0, 1, 9), (4, 8, 1, h - 8)]  # left, right, up, down

    def chosen(boxes: list[Box], bits: int) -> list[Box]:
        return [box for bit, box in enumerate(boxes) if bits >> bit & 1]

    return {
        **{chr(0x2800 + bits): chosen(dots, bits) for bits in range(256)},
        **{char: chosen(quadrants, bits) for bits, char in enumerate("▘▝▀▖▌▞▛▗▚▐▜▄▙▟█", 1)},
        **{char: chosen(arms, bits) for bits, char in enumerate("╴╶─╵┘└┴╷┐┌┬│┤├┼", 1)},
        **{char: [(0, h - h * n / 8, w, h * n / 8)] for n, char in enumerate("▁▂▃▄▅▆▇█", 1)},
        **{char: [(0, 0, w * n / 8, h)] for n, char in enumerate("▏▎▍▌▋▊▉", 1)},
    }


_SHAPES = _shapes()


def render(rows: Sequence[Sequence[Run]], cols: int, cursor: tuple[int, int] | None, palette: Sequence[RGB]) -> str:
    background, cursor_colour = palette[-2:]
    width, height = cols * _WIDTH + 2 * _MARGIN, len(rows) * _HEIGHT + 2 * _MARGIN
    behind: list[str] = []
    in_front: list[str] = []
    for number, row in enumerate(rows):
        x, y = _MARGIN, _MARGIN + number * _HEIGHT
        for style, group in groupby(cells_of(row), lambda cell: cell.style):
            cells = list(group)
            length = sum(cell.width for cell in cells) * _WIDTH
            ink, paper = _colours(style, palette)
            if paper != background:
                behind.append(_rect(x, y, length, _HEIGHT, paper))
            if not style.hidden:
                in_front += _run(cells, style, x, y, ink)
                rules = [_BASELINE + 2] * style.underline + [_HEIGHT // 2] * style.strike
                in_front += [_rect(x, y + down, length, 1, ink) for down in rules]
            x += length
    if cursor:
        x, y = _MARGIN + cursor[1] * _WIDTH, _MARGIN + cursor[0] * _HEIGHT
        in_front.append(_rect(x, y, _WIDTH, _HEIGHT, cursor_colour, ' opacity="0.5"'))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f" {_FONT}>",
        _rect(0, 0, width, height, background, ' rx="6"'),
        '<g shape-rendering="crispEdges">',
        *behind,
        "</g>",
        *in_front,
        "</svg>\n",
    ]
    return "\n".join(parts)


def _run(run: list[Cell], style: Style, x: int, y: int, ink: RGB) -> Iterator[str]:
    """ASCII goes a stretch at a time. Other glyphs may come from a font of another width, so each is placed alone."""
    face = f' fill="{_hex(ink)}"' + ' font-weight="bold"' * style.bold + ' font-style="italic"' * style.italic
    path = ""
    for plain, group in groupby(run, lambda cell: cell.text.isascii()):
        cells = [(_NOT_XML.sub("\ufffd", cell.text), cell.width) for cell in group]
        for piece, width in [("".join(char for char, _ in cells), len(cells))] if plain else cells:
            if piece in _SHAPES:
                path += "".join(f"M{x + dx:g} {y + dy:g}h{w:g}v{h:g}h-{w:g}z" for dx, dy, w, h in _SHAPES[piece])
            elif words := piece.strip(" "):
                left = x + piece.index(words) * _WIDTH
                length = f' textLength="{len(words) * _WIDTH}"' if plain and len(words) > 1 else ""
                spaces = ' xml:space="preserve"' * ("  " in words)  # Chromium does not inherit it from the root
                yield f'<text x="{left}" y="{y + _BASELINE}"{face}{length}{spaces}>{escape(words, quote=False)}</text>'
            x += width * _WIDTH
    if path:
        yield f'<path fill="{_hex(ink)}" d="{path}"/>'


def _colours(style: Style, palette: Sequence[RGB]) -> tuple[RGB, RGB]:
    ink, paper = (
        palette[colour] if isinstance(colour, int) else colour or default
        for colour, default in ((style.fg, palette[-3]), (style.bg, palette[-2]))
    )
    if style.reverse:
        ink, paper = paper, ink
    if style.dim:
        r, g, b = ((3 * front + 2 * back) // 5 for front, back in zip(ink, paper, strict=True))
        ink = r, g, b
    return ink, paper


def _rect(x: int, y: int, width: int, height: int, fill: RGB, more: str = "") -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{_hex(fill)}"{more}/>'


def _hex(rgb: RGB) -> str:
    return "#" + bytes(rgb).hex()
