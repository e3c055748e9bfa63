"""A Jupyter notebook as text: each cell's source under a heading, and its outputs cut short."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from casper_core.system.escapes import harmless

MAX_BYTES = 64 << 20
_END_LINES = 5  # kept at each end of a long output
_WIDTH = 200


class Cell(NamedTuple):
    """The three parts of a cell as it is shown. Each is whole lines."""

    heading: str
    source: str  # the cell's own, and one line feed
    outputs: str


def cells_of(text: str) -> list[Cell] | None:
    """The cells of a notebook in format 4, or None if `text` is no such thing."""
    try:
        cells = json.loads(text)["cells"]
        return [_cell(number, cell) for number, cell in enumerate(cells, 1)] if isinstance(cells, list) else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def _cell(number: int, cell: dict[str, Any]) -> Cell:
    outputs = "".join(map(_output, cell.get("outputs") or ()))
    return Cell(f"[cell {number}: {cell['cell_type']}]\n", "".join(cell["source"]) + "\n", outputs)


def _output(output: dict[str, Any]) -> str:
    if output.get("output_type") == "error":
        return "[error]\n" + _shortened("\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}")
    data = output.get("data", {})
    others = ", ".join(media for media in data if media != "text/plain")
    heading = f"[output, with {others} not shown]\n" if others else "[output]\n"
    return heading + _shortened("".join(output.get("text") or data.get("text/plain", "")))


def _shortened(text: str) -> str:
    """The first and last lines of `text`. Of a line that a progress bar drew again and again, only the last state."""
    lines = text.rstrip().split("\n") if text.strip() else []
    if (dropped := len(lines) - 2 * _END_LINES) > 1:
        lines[_END_LINES:-_END_LINES] = [f"[{dropped} lines not shown]"]
    plain = (harmless(line.rstrip("\r").rpartition("\r")[2]) for line in lines)
    return "".join((line if len(line) <= _WIDTH else line[:_WIDTH] + "…") + "\n" for line in plain)
