"""Agents as a painted tree for a person, in any number of rows and columns."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from casper_agents import display
from casper_core.system.width import clip, width

if TYPE_CHECKING:
    from casper_agents.records import Record
    from casper_core.tools.wire import Line

Run = tuple[str, str]  # a role and its text

FRAME_SECONDS = 0.2
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_STATES = {
    "queued": ("muted", "○"),
    "starting": ("warn", "◌"),
    "running": ("warn", "●"),
    "done": ("ok", "✓"),
    "stopped": ("muted", "■"),
    "failed": ("error", "✗"),
}
# On a narrow screen, each column in turn shrinks as far as this. The model's name and the clock stay longest.
_SHRINK_ORDER = (
    ("description", 28),
    ("figures", 0),
    ("state", 1),
    ("description", 14),
    ("type", 8),
    ("terse", 0),
    ("model", 26),
    ("type", 0),
    ("description", 8),
    ("model", 17),
    ("cost", 0),
    ("description", 0),
    ("id", 0),
    ("clock", 0),
)


def draw(agents: list[Record], most: int | None, cols: int, ids: bool = False, spinning: bool = True) -> list[Line]:
    """A heading, and a row for each agent with what it is doing beneath, in no more than `most` lines.

    Short of lines, those details are left out first, and then finished agents.
    """
    if not agents or most == 0:
        return []
    room = 2 * len(agents) if most is None else most - 1
    by_importance = sorted(agents, key=lambda record: (not record.active, record.state == "queued", -record.ended))
    kept = {record.id for record in by_importance[:room]}
    detailed = [record.id for record in by_importance[:room] if _detail(record)][: room - len(kept)]
    shown = [record for record in agents if record.id in kept]

    lines = [_heading(agents, len(agents) - len(shown))]
    for record, row in zip(shown, _rows(shown, cols - 3, ids, spinning), strict=True):
        last = record is shown[-1]
        lines.append([("dim", "└─ " if last else "├─ "), *row])
        if record.id in detailed:
            role = "error" if record.state == "failed" else "muted"
            lines.append([("dim", "     " if last else "│    "), (role, _detail(record))])
    return [_fit(line, cols) for line in lines]


def rows(agents: list[Record], cols: int) -> list[Line]:
    """Just the row of each agent, with its id."""
    return [_fit(row, cols) for row in _rows(agents, cols, ids=True, spinning=True)]


def _detail(record: Record) -> str:
    return _one_line(record.doing or record.why or (record.activity and f"{record.activity}…"))


def _heading(agents: list[Record], left_out: int) -> list[Run]:
    states = [record.state for record in agents]
    counts = ", ".join(f"{states.count(state)} {state}" for state in _STATES if state in states)
    if left_out:
        counts += f" ({left_out} not shown)"
    return [("title", "Agents  "), ("muted", f"{counts}  {display.money(sum(record.cost for record in agents))}")]


def _rows(agents: list[Record], cols: int, ids: bool, spinning: bool) -> list[list[Run]]:
    table = [_cells(record, ids, spinning) for record in agents]
    if not table:
        return []
    sizes = _column_sizes({name: max(width(cells[name][1]) for cells in table) for name in table[0]}, cols)
    for cells in table:
        role, model = cells["model"]
        if len(model) > sizes["model"]:  # its end says the most: `…claude-haiku-4-5`
            cells["model"] = role, f"…{model[1 - sizes['model'] :]}"
    return [[(cells[name][0], _pad(cells[name][1], size) + "  ") for name, size in sizes.items()] for cells in table]


def _column_sizes(natural: dict[str, int], cols: int) -> dict[str, int]:
    sizes = natural | {"terse": 0}

    def spare() -> int:
        return cols + 2 - sum(size + 2 for size in sizes.values() if size)

    for name, least in _SHRINK_ORDER:
        if spare() < 0:
            sizes[name] = min(sizes[name], least)
            if name == "figures":
                sizes["terse"] = natural["terse"]
    for name in ("model", "type", "description"):
        if sizes[name] and spare() > 0:
            sizes[name] = min(sizes[name] + spare(), natural[name])
    return {name: size for name, size in sizes.items() if size}


def _cells(record: Record, ids: bool, spinning: bool) -> dict[str, Run]:
    role, mark = _STATES.get(record.state, ("muted", "?"))
    if spinning and record.state == "running":
        mark = _SPINNER[int(time.time() / FRAME_SECONDS) % len(_SPINNER)]
    figures = {
        "figures": " · ".join(display.counts(record)),
        "terse": f"{record.turns}↻ {record.tool_uses}⚒ {display.thousands(record.tokens)}",
        "cost": display.money(record.cost),
        "clock": display.duration(record.seconds()),
    }
    return {
        "state": (role, f"{mark} {record.state}"),
        "id": ("muted", record.id if ids else ""),
        "type": ("title", _one_line(record.type)),
        "model": ("keyword", _one_line(record.model)),
        "description": ("text", _one_line(record.description)),
    } | {name: ("muted", text if record.started else "") for name, text in figures.items()}


def _one_line(text: str) -> str:
    """`text` as one line that cannot drive a terminal."""
    return "".join(character if character.isprintable() else "\ufffd" for character in " ".join(text.split()))


def _shorten(text: str, cols: int) -> str:
    return text if width(text) <= cols else clip(text, cols - 1) + "…" if cols > 1 else clip(text, cols)


def _pad(text: str, cols: int) -> str:
    text = _shorten(text, cols)
    return text + " " * (cols - width(text))


def _fit(runs: list[Run], cols: int) -> Line:
    while not runs[-1][1].strip():
        runs = runs[:-1]
    line: Line = []
    for role, text in [*runs[:-1], (runs[-1][0], runs[-1][1].rstrip())]:
        if text := _shorten(text, cols):
            line.append({"role": role, "text": text})
            cols -= width(text)
    return line
