"""A program's coloured output. Colours become roles through a theme; every other escape sequence is dropped."""

from __future__ import annotations

from casper_core.paint.spans import paint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.paint.spans import Run
    from casper_core.paint.types import Painted

_UNSEEN = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 127])


def ansi(text: str, theme: dict[object, object] | list[object] | None = None) -> Painted:
    """`casper.paint.ansi`. A `theme` whose only colours are 1, 2, 3… arrives as a list."""
    entries = enumerate(theme, 1) if isinstance(theme, list) else (theme or {}).items()
    roles = {str(colour).lower(): role for colour, role in entries if isinstance(role, str)}
    return paint(text, lambda kept: _redrawn(_runs(kept, _Pen(roles))), tab=8)


class _Pen:
    """The colour in force, as a role."""

    def __init__(self, roles: dict[str, str]) -> None:
        self.roles = roles
        self.coloured: str | None = None
        self.faint = False

    @property
    def role(self) -> str:
        return self.coloured or ("dim" if self.faint else "text")

    def select(self, parameters: str) -> None:
        """Obey one Select Graphic Rendition sequence."""
        groups = ([_number(part) for part in group.split(":")] for group in parameters.split(";"))
        for code, *detail in groups:
            if code in (38, 48, 58):
                if not detail:  # the older spelling, 38;5;n and 38;2;r;g;b
                    detail = next(groups, [0])
                    detail += [next(groups, [0])[0] for _ in range({5: 1, 2: 3}.get(detail[0], 0))]
                if code == 38:
                    self.coloured = self._extended(detail)
            elif code in (0, 39):
                self.coloured = None
                self.faint = self.faint and code == 39
            elif code in (2, 22):
                self.faint = code == 2
            elif 30 <= code <= 37:
                self.coloured = self._indexed(code - 30)
            elif 90 <= code <= 97:
                self.coloured = self._indexed(code - 82)

    def _indexed(self, colour: int) -> str | None:
        """A bright colour that the theme leaves out counts as its plain one."""
        return self.roles.get(str(colour)) or (self.roles.get(str(colour - 8)) if 8 <= colour < 16 else None)

    def _extended(self, detail: list[int]) -> str | None:
        if detail[0] == 2 and len(detail) >= 4:
            return self.roles.get("#{:02x}{:02x}{:02x}".format(*detail[-3:]))
        return self._indexed(detail[-1]) if detail[0] == 5 else None


def _number(digits: str) -> int:
    return int(digits or 0) if len(digits) < 9 else -1


def _runs(text: str, pen: _Pen) -> Iterator[Run]:
    if "\x1b" not in text:  # plain output need not wait for `re`
        yield pen.role, text
        return
    from casper_core.system.escapes import split_at_sequences

    for codes, stretch in split_at_sequences(text):
        if codes is not None:
            pen.select(codes)
        yield pen.role, stretch


def _redrawn(runs: Iterator[Run]) -> Iterator[Run]:
    """Of a line that carriage returns drew several times, only the last drawing."""
    line: list[Run] = []
    returned = False
    for role, run in runs:
        for number, row in enumerate(run.translate(_UNSEEN).split("\n")):
            if number:
                yield from line
                yield "text", "\n"
                line, returned = [], False
            for index, piece in enumerate(row.split("\r")):
                returned = returned or index > 0
                if piece:
                    if returned:
                        line, returned = [], False
                    line.append((role, piece))
    yield from line
