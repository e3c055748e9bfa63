"""The model's input to a terminal: text, pastes and keys, in any order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from casper_shell.terminals.echo import Echo
from casper_shell.terminals.pty import PAUSE

if TYPE_CHECKING:
    from casper_screen import Terminal
    from casper_shell.terminals.pty import Piece

_ENTERS = ("enter", "return", "ctrl+m", "ctrl+j")
_DISCARDS_THE_LINE = ("ctrl+c", "ctrl+u", "esc", "escape")
_RECALLS = ("up", "down", "tab", "ctrl+p", "ctrl+n", "ctrl+r")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_MOST_REMEMBERED = 1 << 16  # characters of a line that has not ended


class Keyboard:
    """Turns items into bytes for `terminal`. An item is `text:…`, `paste:…` or the name of a key."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._unentered = ""  # what earlier calls typed or pasted, and no Enter has ended

    @property
    def brackets_pastes(self) -> bool:
        return bool(self._terminal.encode_paste(""))

    def encode(self, items: list[str], recalled: Callable[[], object] = lambda: None) -> list[Piece]:
        """An unknown key is a ValueError.

        Enter has a pause on each side, because a program that reads `hello\\r` at once may take it for a paste.
        `recalled` comes before the Enter of a line whose text the program supplied, as after `up` or `tab`.
        """
        pieces: list[Piece] = []
        is_recalled = False
        for kind, text in _parse(items):
            if kind == "text":
                pieces.append(_NEWLINE.sub("\r", text).encode(errors="surrogateescape"))
            elif kind == "paste":
                pieces.append(self._terminal.encode_paste(text))
            elif kind == "enter":
                pieces += [PAUSE, recalled] if is_recalled else [PAUSE]
                pieces += [self._terminal.encode_key(text), PAUSE]
                is_recalled = False
            else:
                is_recalled = is_recalled or text.lower() in _RECALLS
                pieces.append(self._terminal.encode_key(text))
        start, end = pieces[:1] == [PAUSE], len(pieces) - (pieces[-1:] == [PAUSE])
        return pieces[start:end]

    def sent(self, items: list[str]) -> Echo:
        """Note that `items` were sent, and return the echo of the lines that they ended."""
        earlier, entered, unentered = self._unentered, "", ""
        for kind, text in _parse(items):
            if kind == "paste" and self.brackets_pastes:
                unentered += text
            elif kind != "key":
                done, newline, unentered_part = _NEWLINE.sub("\n", "\n" if kind == "enter" else text).rpartition("\n")
                if newline:
                    entered, unentered = f"{entered}{unentered}{done}\n", ""
                unentered += unentered_part
            elif text.lower() in _DISCARDS_THE_LINE:
                earlier, unentered = earlier if entered else "", ""
            elif len(text) == 1 or text == "space":
                unentered += " " if text == "space" else text
        self._unentered = (unentered if entered else earlier + unentered)[-_MOST_REMEMBERED:]
        return Echo(entered, earlier if entered else "", self._terminal.cursor.row)


def _parse(items: list[str]) -> Iterator[tuple[str, str]]:
    """Each item as `text`, `paste`, `enter` or `key`, with its text or name. A text's last newline is an Enter."""
    for item in items:
        kind, colon, text = item.partition(":")
        if not colon or kind not in ("text", "paste"):
            yield "enter" if item.lower() in _ENTERS else "key", item
        elif kind == "text" and text.endswith(("\n", "\r")):
            if line := text.removesuffix("\n").removesuffix("\r"):
                yield kind, line
            yield "enter", "enter"
        elif text:
            yield kind, text
