"""Agents in words for a model, and as a painted tree for a person. Every form names the model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from casper_core.system.width import clip, width

if TYPE_CHECKING:
    from casper_agents.records import Record
    from casper_core.tools.wire import Line

Run = tuple[str, str]  # a role and its text

_NOTICE_CHARACTERS = 4000
_STATES = {
    "queued": ("muted", "○"),
    "starting": ("warn", "◌"),
    "running": ("warn", "●"),
    "done": ("ok", "✓"),
    "stopped": ("muted", "■"),
    "failed": ("error", "✗"),
}
# On a narrow screen, each column in turn shrinks as far as this. The model never does.
_SHRINK_ORDER = (
    ("description", 28),
    ("figures", 0),
    ("state", 1),
    ("description", 14),
    ("type", 8),
    ("id", 0),
    ("terse", 0),
    ("description", 0),
    ("type", 0),
)


def status(record: Record) -> str:
    head = f'agent {record.id} {record.state} ({record.type} on {record.model}, "{record.description}"'
    figures = f"; {', '.join(_figures(record))}" if record.turns else ""
    return f"{head}{figures})" + (record.why and f": {record.why}")


def notice(record: Record, text: str) -> str:
    lines = [f"Background {status(record)}", *(f"({remark})" for remark in record.remarks)]
    if record.state == "done":
        lines.append(text[:_NOTICE_CHARACTERS] or "(it gave no final text)")
        if (more := len(text) - _NOTICE_CHARACTERS) > 0:
            lines.append(f"… {more} more characters; `agent_result` gives them all")
    return "\n".join(lines)


def tree(agents: list[Record], rows: int | None, cols: int, ids: bool = False) -> list[Line]:
    """The agents as painted lines: one row each, with what it is doing beneath.

    Short of rows, those details are left out first, and then finished agents.
    """
    if not agents or rows == 0:
        return []
    room = 2 * len(agents) if rows is None else rows - 1
    by_importance = sorted(agents, key=lambda record: (not record.active, record.state == "queued", -record.ended))
    kept = by_importance[:room]
    detailed = [record for record in kept if _detail(record)][: room - len(kept)]
    shown = [record for record in agents if record in kept]

    lines = [_heading(agents, len(agents) - len(shown))]
    for record, row in zip(shown, _rows(shown, cols - 3, ids), strict=True):
        last = record is shown[-1]
        lines.append([("dim", "└─ " if last else "├─ "), *row])
        if record in detailed:
            role = "error" if record.state == "failed" else "muted"
            lines.append([("dim", "     " if last else "│    "), (role, _detail(record))])
    return [_fit(line, cols) for line in lines]


def _detail(record: Record) -> str:
    return _one_line(record.doing or record.why)


def _heading(agents: list[Record], left_out: int) -> list[Run]:
    states = [record.state for record in agents]
    counts = [f"{states.count(state)} {state}" for state in _STATES if state in states]
    return [("title", "Agents  "), ("muted", ", ".join(counts) + (f" ({left_out} not shown)" if left_out else ""))]


def _rows(agents: list[Record], cols: int, ids: bool) -> list[list[Run]]:
    table = [_cells(record, ids) for record in agents]
    if not table:
        return []
    sizes = _column_sizes({name: max(width(cells[name][1]) for cells in table) for name in table[0]}, cols)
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
    for name in ("type", "description"):
        if sizes[name] and spare() > 0:
            sizes[name] = min(sizes[name] + spare(), natural[name])
    return {name: size for name, size in sizes.items() if size}


def _cells(record: Record, ids: bool) -> dict[str, Run]:
    role, mark = _STATES.get(record.state, ("muted", "?"))
    terse = f"{record.turns}↻ {record.tool_uses}⚒ {_thousands(record.tokens)} {_duration(record.seconds())}"
    return {
        "state": (role, f"{mark} {record.state}"),
        "id": ("muted", record.id if ids else ""),
        "type": ("title", _one_line(record.type)),
        "model": ("keyword", _one_line(record.model)),
        "description": ("text", _one_line(record.description)),
        "figures": ("muted", " · ".join(_figures(record)) if record.started else ""),
        "terse": ("muted", terse if record.started else ""),
    }


def _figures(record: Record) -> list[str]:
    return [
        f"{record.turns} turn{'s' * (record.turns != 1)}",
        f"{record.tool_uses} tool use{'s' * (record.tool_uses != 1)}",
        f"{_thousands(record.tokens)} tokens",
        _duration(record.seconds()),
    ]


def _thousands(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:.1f}M"


def _duration(seconds: int) -> str:
    minutes, hours = seconds // 60, seconds // 3600
    return f"{hours}h{minutes % 60:02}m" if hours else f"{minutes}m{seconds % 60:02}s" if minutes else f"{seconds}s"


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
