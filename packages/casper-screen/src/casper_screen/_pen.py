"""A pen is a style packed into one int, and SGR is the sequence that changes it.

Any SGR sequence comes down to `pen & keep | put`, so it is understood once, whatever pen it later meets.
"""

from functools import lru_cache

from ._style import RGB, Style

# From the low end: eight flags in the order of Style's fields, protection, then two colours of 26 bits.
# Above those are the bytes of a hyperlink's address, so that no table of links has to be kept and pruned.
BOLD, DIM, ITALIC, UNDERLINE, BLINK, REVERSE, HIDDEN, STRIKE, PROTECTED = (1 << bit for bit in range(9))
_FG_SHIFT, _BG_SHIFT, _LINK_SHIFT = 9, 35, 61
_INDEXED, _DIRECT, _COLOUR = 1 << 24, 1 << 25, (1 << 26) - 1
FG, BG = _COLOUR << _FG_SHIFT, _COLOUR << _BG_SHIFT
UNLINKED = (1 << _LINK_SHIFT) - 1

_FLAGS = {1: BOLD, 2: DIM, 3: ITALIC, 4: UNDERLINE, 5: BLINK, 7: REVERSE, 8: HIDDEN, 9: STRIKE}
_UNCHANGED = (-1, 0)
_CHANGES: dict[int, tuple[int, int]] = {
    0: (PROTECTED | ~UNLINKED, 0),
    **{code: (-1, flag) for code, flag in _FLAGS.items()},
    **{20 + code: (~flag, 0) for code, flag in _FLAGS.items() if code > 2},
    6: (-1, BLINK),
    21: (-1, UNDERLINE),
    22: (~(BOLD | DIM), 0),
    39: (~FG, 0),
    49: (~BG, 0),
    **{30 + n: (~FG, (_INDEXED | n) << _FG_SHIFT) for n in range(8)},
    **{40 + n: (~BG, (_INDEXED | n) << _BG_SHIFT) for n in range(8)},
    **{90 + n: (~FG, (_INDEXED | 8 + n) << _FG_SHIFT) for n in range(8)},
    **{100 + n: (~BG, (_INDEXED | 8 + n) << _BG_SHIFT) for n in range(8)},
}
# The codes that a colour follows. The underline's colour (58) is read past, and not kept.
_TARGETS = {38: (~FG, 1 << _FG_SHIFT), 48: (~BG, 1 << _BG_SHIFT), 58: (-1, 0)}


class _Bytes(dict[str, int]):
    """Parameters as numbers, or -1 above 255. Looking one up is several times quicker than int()."""

    def __missing__(self, digits: str) -> int:
        return self.get(digits.lstrip("0") or "0", -1)


_BYTES = _Bytes({str(n): n for n in range(256)})

# A short cut for the commonest SGR that cannot be remembered: one true colour alone.
_TRUE_COLOURS = {"38;2;": (~FG, _FG_SHIFT), "48;2;": (~BG, _BG_SHIFT)}
_REDS, _GREENS, _BLUES = ({digits: _DIRECT | n << shift for digits, n in _BYTES.items()} for shift in (16, 8, 0))


def parse_sgr(parameters: str) -> tuple[int, int]:
    """The `(keep, put)` of `CSI parameters m`. True colours are too various to remember, so this has to be quick."""
    if ":" in parameters:
        parameters = ";".join(map(_without_colons, parameters.split(";")))
    parts = parameters.split(";")
    if len(parts) == 5 and (lone := _TRUE_COLOURS.get(parameters[:5])):
        try:
            return lone[0], (_REDS[parts[2]] | _GREENS[parts[3]] | _BLUES[parts[4]]) << lone[1]
        except KeyError:  # out of range, or oddly spelled
            pass
    keep, put = _UNCHANGED
    fields = iter(parts)
    for field in fields:
        code = _BYTES[field]
        if code in _TARGETS:
            keeps, place = _TARGETS[code]
            try:
                kind, first = _BYTES[next(fields)], _BYTES[next(fields)]
                if kind == 2:
                    puts = (_DIRECT | first * 65536 | _BYTES[next(fields)] * 256 | _BYTES[next(fields)]) * place
                else:
                    puts = (_INDEXED | first if kind == 5 else -1) * place
            except StopIteration:
                break
            if puts < 0:  # a part of the colour was out of range
                continue
        else:
            keeps, puts = _CHANGES.get(code, _UNCHANGED)
        keep &= keeps
        put = put & keeps | puts
    return keep, put


def _without_colons(field: str) -> str:
    """The older spelling of one parameter and its details."""
    head, *details = field.split(":")
    if not details:
        return head
    if _BYTES[head] == 4:
        return "4" if _BYTES[details[0]] else "24"
    if _BYTES[head] in _TARGETS:
        if _BYTES[details[0]] == 5 and len(details) > 1:
            return f"{head};5;{details[1]}"
        if _BYTES[details[0]] == 2 and len(details) > 3:
            return ";".join([head, "2", *details[1:5][-3:]])  # a colour space may come first
    return "256"  # means nothing


def format_sgr(pen: int) -> str:
    """The parameters that select this pen."""
    codes = [0, *(code for code, flag in _FLAGS.items() if pen & flag)]
    for base, colour in zip((30, 40), style_of(pen & UNLINKED)[:2], strict=True):
        if isinstance(colour, tuple):
            codes += [base + 8, 2, *colour]
        elif colour is not None:
            codes += [base + colour] if colour < 8 else [base + 52 + colour] if colour < 16 else [base + 8, 5, colour]
    return ";".join(map(str, codes))


def with_link(pen: int, address: str) -> int:
    return pen & UNLINKED | int.from_bytes(address.encode()) << _LINK_SHIFT


def link_of(pen: int) -> str | None:
    address = pen >> _LINK_SHIFT
    return address.to_bytes((address.bit_length() + 7) // 8).decode() or None


@lru_cache(maxsize=1024)
def style_of(pen: int) -> Style:
    return Style(_unpack(pen >> _FG_SHIFT), _unpack(pen >> _BG_SHIFT), *_flags(pen & PROTECTED - 1))


@lru_cache(maxsize=256)
def _flags(bits: int) -> tuple[bool, ...]:
    return tuple(bool(bits & flag) for flag in _FLAGS.values())


def _unpack(colour: int) -> int | RGB | None:
    if colour & _DIRECT:
        return colour >> 16 & 255, colour >> 8 & 255, colour & 255
    return colour & 255 if colour & _INDEXED else None
