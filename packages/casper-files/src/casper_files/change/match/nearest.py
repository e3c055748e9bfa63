"""The part of a text that most resembles what was looked for and not found."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

from casper_files.change.match.loose import normalize

_LINES = 30
_WIDTH = 200
_CLUES = 8
_HITS = 40
_LOOK_ALIKES = 3
_LONGEST_RUN = 6
_NOT_DRAWN = ("Cc", "Cf", "Mn")  # controls, invisible formatting, and accents or variation selectors


def nearest(text: str, wanted: str) -> str:
    """A sentence, then the numbered lines of `text` that most resemble `wanted`.

    For `retrun total`, the word `total` leads to candidates, and `return total` shares the most three-letter runs with
    it. It takes a fixed number of passes over `text`.
    """
    if not text:
        return "The file is empty"
    lines = wanted.strip("\r\n").split("\n", _LINES)[:_LINES]
    lines = [line.rstrip("\r")[:_WIDTH] for line in lines]
    target = _trigrams(lines)
    best: tuple[float, int, list[str]] = (0, 0, [])
    for clues in (_lines_and_words(lines), _fragments(lines)):
        for clue, row in clues:
            for hit in _hits(text, clue):
                start, window = _window(text, hit, row, len(lines))
                grams = _trigrams(window)
                best = max(best, (len(grams & target) / (len(grams | target) or 1), -start, window))
        if best[0] > 0.3:
            break
    score, start, window = best
    if not score:
        return "Nothing in it comes close; read it again"
    first = text.count("\n", 0, -start) + 1
    numbered = [f"{first + row}: {line}" for row, line in enumerate(window)]
    for row, (ours, theirs) in enumerate(zip(lines, window, strict=False)):
        if normalize(ours) != normalize(theirs):
            where = f", which first differs at line {first + row}" if len(lines) > 1 else ""
            unseen = [f"(line {first + row} has {what})" for what in _look_alikes(ours, theirs)]
            return "\n".join([f"The nearest text{where}:", *numbered, *unseen[:_LOOK_ALIKES]])
    return "\n".join(["The nearest text:", *numbered])


def _look_alikes(sent: str, real: str) -> list[str]:
    """The differences between two lines that the eye may miss, by code point: a Cyrillic `а` for a Latin `a`."""
    a, b = (unicodedata.normalize("NFC", line) for line in (sent, real))
    found = []
    for _, start, end, real_start, real_end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        ours, theirs = a[start:end], b[real_start:real_end]
        runs = [theirs]
        if start == 0 or end == len(a):  # the line may go on before or after what was sent
            runs = [theirs[-n:] if start == 0 else theirs[:n] for n in range(1, _LONGEST_RUN) if ours]
        run = next((run for run in runs if _may_look_alike(ours, run)), ours)
        if normalize(run) != normalize(ours):
            found.append(f"{_code_points(run)} where you sent {_code_points(ours)}")
    return list(dict.fromkeys(found))


def _may_look_alike(one: str, other: str) -> bool:
    """Whether two short runs differ in what is not drawn, as a zero-width space, or in form, as `…`, or in script."""
    if max(len(one), len(other)) > _LONGEST_RUN:
        return False
    drawn = ["".join(c for c in run if unicodedata.category(c) not in _NOT_DRAWN) for run in (one, other)]
    a, b = (normalize(unicodedata.normalize("NFKC", run)) for run in drawn)
    return a == b or (len(a) == len(b) and all(_script(x) != _script(y) or x == y for x, y in zip(a, b, strict=True)))


def _script(character: str) -> str:
    return "LATIN" if character.isascii() else unicodedata.name(character, "").partition(" ")[0]


def _code_points(run: str) -> str:
    if run.isascii() and run.isprintable():
        return f"`{run}`" if run else "nothing"
    return ", ".join(f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip() for character in run)


def _lines_and_words(lines: list[str]) -> list[tuple[str, int]]:
    """Things to search for, each with the row that it is on."""
    whole = {line.strip(): row for row, line in enumerate(lines) if line.strip()}
    words = {word: row for row, line in enumerate(lines) for word in re.findall(r"\w+", line)}
    return [clue for kind in (whole, words) for clue in sorted(kind.items(), key=lambda item: -len(item[0]))[:_CLUES]]


def _fragments(lines: list[str]) -> list[tuple[str, int]]:
    """Three-letter pieces to search for, when a slip has spoiled every word: `cal` and `ate` of `calcluate`."""
    row = max(range(len(lines)), key=lambda row: len(lines[row].strip()))
    line = lines[row].strip()
    return [(line[start : start + 3], row) for start in range(0, len(line) - 1, max(len(line) // _CLUES, 1))]


def _hits(text: str, clue: str) -> Iterator[int]:
    hit = -1
    for _ in range(_HITS):
        if (hit := text.find(clue, hit + 1)) < 0:
            return
        yield hit


def _window(text: str, hit: int, row: int, count: int) -> tuple[int, list[str]]:
    """Where `count` lines start, of which the one at `row` holds `hit`, and those lines, cut if they are long."""
    reach = 50 * _WIDTH  # a file may be one endless line
    floor = max(hit - reach, 0)
    *above, left = text[floor:hit].split("\n")
    right, *below = text[hit : hit + reach].removesuffix("\n").split("\n")
    above = above[max(len(above) - row, 0) :]
    if len(left) + len(right) > _WIDTH and len(left) > _WIDTH // 2:
        line = "…" + left[-_WIDTH // 2 :] + right
    else:
        line = left + right
    window = [*above, line, *below][:count]
    start = hit - len(left) - sum(len(line) + 1 for line in above)
    return start, [line.rstrip("\r") if len(line) <= _WIDTH else line[:_WIDTH] + "…" for line in window]


def _trigrams(lines: list[str]) -> set[str]:
    text = "\n" + normalize("\n".join(lines)).lower() + "\n"
    return {text[start : start + 3] for start in range(len(text) - 2)}
