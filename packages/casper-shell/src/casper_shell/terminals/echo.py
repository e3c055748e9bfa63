"""Telling the echo of an entered line from the answer to it, so that `print("DONE")` is not taken for `DONE`."""

from __future__ import annotations

_HEAD = 20  # characters by which a line is found; the rest may be wrapped, or changed by an editing key


class Echo:
    """The echo of the lines that a call `entered`.

    `earlier` was typed by earlier calls and entered by this one. A line editor draws it again, but only down to `row`,
    where the cursor was.
    """

    def __init__(self, entered: str = "", earlier: str = "", row: int = 0) -> None:
        self._entered = entered
        self._earlier = earlier
        self._row = row
        self.recalled = ""  # entered lines that were not typed, as the program showed them

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the echo is in `text`, which was drawn since the call began. Each span takes in its line's prompt."""
        above = "\n".join(text.split("\n", self._row + 1)[: self._row + 1])
        return _find(self._earlier, above) + _find(self._entered, text) + _find(self.recalled, text)


def _find(typed: str, text: str) -> list[tuple[int, int]]:
    """The first echo of each typed line, in order. A second is output, as under `cat`."""
    text += "\n"
    spans = []
    at = 0
    for line in filter(None, map(str.strip, typed.splitlines())):
        head = line[:_HEAD].partition("\t")[0]  # a tab is echoed as spaces, or completes a word
        if (start := text.find(f"{line}\n" if head == line else head, at)) >= 0:
            at = _end_of_echo(line, text, start)
            spans.append((text.rfind("\n", 0, start) + 1, at))
        elif begun := _overlap(text[-_HEAD:].rstrip(), head):  # the rest is still on its way
            spans.append((len(text.rstrip()) - begun, len(text)))
    return spans


def _end_of_echo(line: str, text: str, start: int) -> int:
    """IPython wraps a long line itself, with `...:` before each further row."""
    end = text.index("\n", start) + 1
    shown = text[start : end - 1]
    rest = line.removeprefix(shown).lstrip() if line.startswith(shown) else ""
    while rest and end < len(text):
        row = text[end : text.index("\n", end)]
        if not (count := _overlap(row, rest)):
            break
        end, rest = end + len(row) + 1, rest[count:].lstrip()
    return end


def _overlap(row: str, line: str) -> int:
    """How much of the start of `line` is at the end of `row`."""
    return next((count for count in range(min(len(row), len(line)), 0, -1) if row.endswith(line[:count])), 0)
