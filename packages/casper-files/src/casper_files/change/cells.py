"""One replacement in a notebook, made in a cell's source as `cat` shows it and not in the JSON that spells it.

Only the `source` of the cells that change is written anew, and there only the lines that change.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from casper_core.errors import Failure
from casper_core.system.text import split_lines
from casper_files.change.match import replacing
from casper_files.change.match.loose import Span
from casper_files.change.match.replacing import Replaced
from casper_files.read.notebook import Cell, cells_of

# Stands for each shown line that is not source, so that line numbers hold and no match lands there.
_MASK = "\udbff"
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def replace(text: str, old: str, new: str, every: bool, *, shown: bool, max_size: int) -> tuple[str, Replaced]:
    """`text` with `old` replaced, in a cell or in the JSON. An exact match in either comes before a loose one.

    `x = 1` is found in both. If cells are what the caller is `shown`, it means the cell. If not, it means the JSON,
    unless that gives no notebook, as when `new` is `x = "a"`.
    """

    def in_json() -> tuple[str, Replaced]:
        return replacing.replace(text, old, new, every, exactly=False, max_size=max_size)

    if not (cells := cells_of(text)):
        return in_json()
    in_a_cell = any(old in cell.source for cell in cells)
    if old in text and not in_a_cell:
        changed, replaced = in_json()
        if shown and not cells_of(changed):
            raise Failure("`old` is not in a cell's source, and there `new` would break its JSON; see cells=false")
        return changed, replaced
    if not shown:
        with suppress(Failure):
            changed, replaced = in_json()
            if cells_of(changed):
                if in_a_cell and "\\" in new:
                    replaced.remark = "`new` was taken as JSON, where a backslash starts an escape"
                return changed, replaced
    try:
        return _in_cells(text, cells, old, new, every, max_size)
    except Failure as failure:
        if in_a_cell:
            raise
        try:
            return in_json()  # loosely
        except Failure:
            if shown:
                raise failure from None
            raise


def _in_cells(text: str, cells: list[Cell], old: str, new: str, every: bool, max_size: int) -> tuple[str, Replaced]:
    masks = [(_masked(cell.heading), _masked(cell.outputs)) for cell in cells]
    view = "".join(above + cell.source + below for cell, (above, below) in zip(cells, masks, strict=True))
    try:
        view, replaced = replacing.replace(view, old, new, every, exactly=False, max_size=max_size)
    except Failure as failure:
        raise Failure(str(failure).replace(_MASK, "[not source: an edit stays within one cell]")) from None

    parts: list[str] = []
    done, numbers, escaped = 0, [], text.isascii() and "\\u" in text
    sources = zip(cells, _sources(view, masks), _source_spans(text), strict=True)
    for number, (cell, source, (start, end)) in enumerate(sources, 1):
        if source != cell.source:
            parts += text[done:start], _spelled_like(text[start:end], source.removesuffix("\n"), escaped)
            done = end
            numbers.append(str(number))
    if numbers:
        which = f"cell {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} cells"
        replaced.remark = f"changed the source of {which}; lines count as `cat` with `cells` shows them"
    return "".join([*parts, text[done:]]), replaced


def _masked(lines: str) -> str:
    return f"{_MASK}\n" * lines.count("\n")


def _sources(view: str, masks: list[tuple[str, str]]) -> Iterator[str]:
    """Each cell's source, from between the masks above and below it."""
    position = 0
    for above, below in masks:
        start = position + len(above)
        end = view.find(_MASK, start)
        end = len(view) if end < 0 else end
        if not (view.startswith(above, position) and view.startswith(below, end)):
            raise Failure("`old` reaches outside a cell's source. Start it at the cell's first character")
        yield view[start:end]
        position = end + len(below)


def _source_spans(text: str) -> list[Span]:
    """Where the value of each cell's `source` is in the notebook's JSON."""
    cells = _members(text, text.index("{"))["cells"]
    return [_members(text, start)["source"] for start, _ in _items(text, cells[0])]


def _members(text: str, start: int) -> dict[str, Span]:
    spans = list(_items(text, start))
    return {json.loads(text[slice(*key)]): value for key, value in zip(spans[::2], spans[1::2], strict=True)}


def _items(text: str, start: int) -> Iterator[Span]:
    """Where the values are in the valid array that opens at `start`, or the keys and values of an object."""
    end = start + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        yield gap.end(), end


def _spelled_like(spelled: str, source: str, escaped: bool) -> str:
    """`source` as JSON in the form of `spelled`: one string, or a list of lines with the same indentation."""
    if not spelled.startswith("["):
        return json.dumps(source, ensure_ascii=escaped)
    if not source:
        return "[]"
    spans = list(_items(spelled, 0))
    opening, closing = (spelled[: spans[0][0]], spelled[spans[-1][1] :]) if spans else "[]"
    comma = spelled[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
    known = {json.loads(spelled[start:end]): spelled[start:end] for start, end in spans}
    lines = (known.get(line) or json.dumps(line, ensure_ascii=escaped) for line in split_lines(source))
    return opening + comma.join(lines) + closing
