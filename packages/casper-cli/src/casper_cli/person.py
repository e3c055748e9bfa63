"""A reply as a person at a terminal reads it."""

from __future__ import annotations

import os
import re
import textwrap
from typing import TYPE_CHECKING, Any

from casper_core.system import jsontext
from casper_core.system.width import width

if TYPE_CHECKING:
    from casper_core.tools.wire import Card, Line, Result

_SGR = {
    "muted": "90", "dim": "2", "title": "1", "path": "36", "ok": "32", "warn": "33", "error": "31", "added": "32",
    "removed": "31", "marker": "36", "keyword": "35", "string": "32", "number": "33", "comment": "90", "type": "36",
    "func": "94",
}  # fmt: skip
_COLUMNS = {
    "verbs": ("verb", "about"),
    "tools": ("name", "needs", "description"),
    "needs": ("name", "kind", "default", "about"),
    "acknowledge": ("acknowledged",),
    "allow": ("state", "kind", "name", "until", "project"),
}
_STATES = {"loaded": "ok", "found": "ok", "listed": "ok", "broken": "error", "held": "warn", "warning": "warn"}
_MOST_REMARKS = 20
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render(verb: str, reply: dict[str, Any], fd: int) -> str:
    rows = reply["result"]
    if not reply["ok"]:
        lines = [paint("error", reply["error"])]
    elif verb in ("run", "play"):
        lines = _result(rows[0])
    elif verb == "doctor":
        lines = [_finding(row) for row in rows]
    elif verb == "configure":
        lines = [paint("ok", f"set {name}") for name in rows[0]["set"]]
        lines += [paint("error", f"refused {row['name']}: {row['why']}") for row in rows[0]["refused"]]
    else:
        lines = _table(_COLUMNS.get(verb) or tuple(rows[0]), rows, os.get_terminal_size(fd).columns or 80)
    return "".join(f"{line}\n" for line in lines)


def tool_usage(card: Card) -> str:
    """A tool's description and arguments."""
    required = card["parameters"].get("required", ())
    lines = [f"usage: casper run {card['name']} name=value…", "", card["description"], ""]
    for name, declared in card["parameters"].get("properties", {}).items():
        kind = "|".join(map(str, declared["enum"])) if "enum" in declared else declared.get("type", "any")
        about = ["(required)" if name in required else "", declared.get("description", "")]
        lines.append(f"  {name:<14}{kind!s:<9} {' '.join(filter(None, map(str, about)))}".rstrip())
    return paint(None, "\n".join(lines).rstrip() + "\n")


def paint(role: str | None, text: str) -> str:
    """`text` in the colour of `role`, without the control characters that would let it drive the terminal."""
    text = _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))
    return f"\x1b[{_SGR[role]}m{text}\x1b[0m" if text and role in _SGR and not os.environ.get("NO_COLOR") else text


def painted(lines: list[Line]) -> list[str]:
    return ["".join(paint(span.get("role"), span["text"]) for span in line) for line in lines]


def _result(result: Result) -> list[str]:
    shown, said = result.get("shown"), result["said"].removesuffix("\n")
    if shown and shown["shown"] == "surface":
        return [paint("warn", "This tool draws a surface: use `casper play` in place of `casper run`.")]
    if shown and shown["shown"] == "ask":
        options = [paint(None, f"  {option['id']}: {option['label']}") for option in shown["options"]]
        hint = paint("muted", "Use `casper play` in place of `casper run` to answer.")
        return [*painted(shown.get("detail", [])), paint("title", shown["question"]), *options, hint]
    if not shown or not shown["lines"]:
        return [paint("error" if result.get("failed") else None, said)] if said else []
    # The closing line, such as how to read on, is often only said, and so are the notes in parentheses after it.
    seen = {"".join("".join(span["text"] for span in line).split()) for line in shown["lines"]}
    closing = said.split("\n")[-_MOST_REMARKS:]
    first = max((index for index, line in enumerate(closing) if not line.startswith("(")), default=0)
    if said.count("\n") < _MOST_REMARKS:  # a short account, as of a diff, is of no use in part
        first = 0
    remarks: list[str] = []
    for line in reversed(closing[first:]):
        is_heading = bool(remarks) and remarks[0].startswith(" ") and not line.startswith(" ")
        if is_heading or not any("".join(line.split()) in drawn for drawn in seen):
            remarks.insert(0, line)
    return painted(shown["lines"]) + [paint("muted", remark) for remark in remarks]


def _finding(row: dict[str, Any]) -> str:
    state, why, path = row.get("state", row["kind"]), row.get("why", ""), row.get("path", "")
    subject = [_pad(row["name"], 14) if "name" in row else "", "" if path and path in why else path]
    words = [paint(None, word) for word in subject if word] + [paint("muted", why)]
    return f"{row['kind']:<9}{paint(_STATES.get(state, 'muted'), f'{state:<9}')}{' '.join(words)}".rstrip()


def _table(columns: tuple[str, ...], rows: list[dict[str, Any]], cols: int) -> list[str]:
    if not rows:
        return [paint("muted", "nothing")]
    cells = [list(columns), *([_cell(row.get(column, "")) for column in columns] for row in rows)]
    widths = [max(width(row[index]) for row in cells) + 2 for index in range(len(columns) - 1)]
    lines = []
    for number, row in enumerate(cells):
        lead = "".join(_pad(cell, size) for cell, size in zip(row, widths, strict=False))
        first, *more = _wrap_words(row[-1], max(cols - width(lead), 20))
        if number:
            lines.append(paint("path", row[0]) + paint(None, lead.removeprefix(row[0]) + first))
        else:
            lines.append(paint("title", lead + first))
        lines += [" " * width(lead) + paint(None, line) for line in more]
    return lines


def _pad(text: str, cols: int) -> str:
    return text + " " * (cols - width(text))


def _wrap_words(text: str, cols: int) -> list[str]:
    """`text` as rows of at most `cols`, broken between words. A longer word has a row to itself."""
    rows = [""]
    # textwrap counts characters and not columns, so it only finds where a row may break.
    for piece in textwrap.wrap(text, 1, break_long_words=False, drop_whitespace=False):
        if piece.strip() and rows[-1].strip() and width(rows[-1] + piece) > cols:
            rows.append(piece)
        else:
            rows[-1] += piece
    return [row.rstrip(" ") for row in rows]


def _cell(value: object) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)
