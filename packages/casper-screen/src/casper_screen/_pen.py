"""A pen is a style packed into one int, and SGR is the sequence that changes it.

Any SGR sequence comes down to `pen & keep | put`, so it is understood once, whatever pen it later meets.
"""

from functools import lru_cache

from ._style import RGB, Style

# From the low end: eight flags in the order of Style's fields, protection, then two colours of 26 bits.
BOLD, DIM, ITALIC, UNDERLINE, BLINK, REVERSE, HIDDEN, STRIKE, PROTECTED = (1 << bit for bit in range(9))
_FG_SHIFT, _BG_SHIFT = 9, 35
_INDEXED, _DIRECT, _COLOUR = 1 << 24, 1 << 25, (1 << 26) - 1
FG, BG = _COLOUR << _FG_SHIFT, _COLOUR << _BG_SHIFT

_FLAGS = {1: BOLD, 2: DIM, 3: ITALIC, 4: UNDERLINE, 5: BLINK, 7: REVERSE, 8: HIDDEN, 9: STRIKE}
_UNCHANGED = (-1, 0)
_CHANGES: dict[int, tuple[int, int]] = {
    0: (PROTECTED, 0),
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


class _Numbers(dict[str, int]):
    """Looking a number up is several times quicker than int(), and true colour is little else."""

    def __missing__(self, digits: str) -> int:
        return int(digits) if digits.isdigit() else -1


_number = _Numbers({"": 0} | {str(n): n for n in range(256)}).__getitem__


def parse_sgr(parameters: str) -> tuple[int, int]:
    """The `(keep, put)` of `CSI parameters m`."""
    keep, put = _UNCHANGED
    fields = iter(parameters.split(";"))
    for field in fields:
        code, details = _number(field), fields
        if code < 0:  # the form with colons carries its own details
            head, *rest = field.split(":")
            code = _number(head)
            if code == 4 and _number(rest[0]) == 0:
                code = 24
            if len(rest) > 4:
                del rest[1]  # the colour space
            details = iter(rest)
        if code in _TARGETS:
            kind = _number(next(details, ""))
            if kind == 2:
                r, g, b = _number(next(details, "")), _number(next(details, "")), _number(next(details, ""))
                colour, valid = _DIRECT | r << 16 | g << 8 | b, 0 <= r | g | b < 256
            else:
                index = _number(next(details, "?")) if kind == 5 else -1
                colour, valid = _INDEXED | index, 0 <= index < 256
            if not valid:
                continue
            keeps, place = _TARGETS[code]
            puts = colour * place
        else:
            keeps, puts = _CHANGES.get(code, _UNCHANGED)
        keep &= keeps
        put = put & keeps | puts
    return keep, put


def format_sgr(pen: int) -> str:
    """The parameters that select this pen."""
    codes = [0, *(code for code, flag in _FLAGS.items() if pen & flag)]
    for base, colour in zip((30, 40), style_of(pen)[:2], strict=True):
        if isinstance(colour, tuple):
            codes += [base + 8, 2, *colour]
        elif colour is not None:
            codes += [base + colour] if colour < 8 else [base + 52 + colour] if colour < 16 else [base + 8, 5, colour]
    return ";".join(map(str, codes))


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
