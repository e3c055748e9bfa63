"""An agent in words, and its messages as painted lines. Every status names the model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from casper_core.system.escapes import harmless

if TYPE_CHECKING:
    from casper_agents.records import Record
    from casper_agents.transcript import Block
    from casper_core.tools.wire import Line

_NOTICE_CHARACTERS = 4000
# A person reads the prompt and the answers. Of a tool's call or result, the start is enough.
_TOOL_LINES, _TOOL_CHARACTERS = 6, 300


def status(record: Record) -> str:
    head = f'agent {record.id} {record.state} ({record.type} on {record.model}, "{record.description}"'
    figures = [*counts(record), duration(record.seconds()), money(record.cost)]
    spent = f"; {', '.join(filter(None, figures))}" if record.turns or record.cost else ""
    return f"{head}{spent})" + (record.why and f": {record.why}")


def report(record: Record) -> str:
    return "\n".join([status(record), *(f"({remark})" for remark in record.remarks)])


def notice(record: Record, text: str) -> str:
    lines = [f"Background {report(record)}"]
    if record.state == "done":
        lines.append(text[:_NOTICE_CHARACTERS] or "(it gave no final text)")
        if (more := len(text) - _NOTICE_CHARACTERS) > 0:
            lines.append(f"… {more} more characters; `agent_result` gives them all")
    return "\n".join(lines)


def painted(block: Block) -> list[Line]:
    """One message under its heading."""
    lines = harmless(block.text).expandtabs(4).split("\n")
    is_result = block.role.endswith((" result", " error"))
    if is_result and (more := len(lines) - _TOOL_LINES) > 1:
        lines[_TOOL_LINES:] = [f"… {more} more lines"]
    heading = "error" if block.role.endswith(("error", "failed")) else "muted" if is_result else "title"
    result: list[Line] = [[{"role": heading, "text": f"[{harmless(block.role)}]"}]]
    for line in lines:
        is_call = block.role == "assistant" and line.startswith("→ ")
        cut = (is_call or is_result) and len(line) > _TOOL_CHARACTERS
        role = "path" if is_call else "muted" if is_result else "text"
        result.append([{"role": role, "text": f"{line[:_TOOL_CHARACTERS]}…" if cut else line}])
    return result


def counts(record: Record) -> list[str]:
    return [
        f"{record.turns} turn{'s' * (record.turns != 1)}",
        f"{record.tool_uses} tool use{'s' * (record.tool_uses != 1)}",
        f"{thousands(record.tokens)} tokens",
    ]


def thousands(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:.1f}M"


def duration(seconds: int) -> str:
    minutes, hours = seconds // 60, seconds // 3600
    return f"{hours}h{minutes % 60:02}m" if hours else f"{minutes}m{seconds % 60:02}s" if minutes else f"{seconds}s"


def money(dollars: float) -> str:
    """As in Pi's footer. Nothing for a model without prices, which is not known to be free."""
    return "" if not dollars else "<$0.001" if dollars < 0.0005 else f"${dollars:.3f}"
