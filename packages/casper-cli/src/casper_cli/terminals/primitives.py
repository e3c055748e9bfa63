"""`casper.term`: terminals that are kept between calls."""

from __future__ import annotations

from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.channel import connect
from casper_core.process.ledger import TERMINALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.terminals.messages import Report, Screen, Scrolled, Use
    from casper_core.call import Call
    from casper_core.process.channel import Channel, Error
    from casper_core.process.ledger import Entry, Status

MAX_ROWS, MAX_COLS = 500, 1000
ANSWER_SECONDS = 10
_first_channels: dict[str, Channel] = {}  # from `start`, for the first `use` of each terminal


def list_terminals(call: Call, id: str | None = None) -> list[Report]:
    """The caller's terminals; or the one called `id`, whichever of this user's callers has it."""
    call.outside_jail("use a terminal")
    entries = [find_terminal(id)] if id else TERMINALS.entries(call.caller)
    return [_report(entry.status(), None) for entry in entries]


def find_terminal(name: str) -> Entry:
    """The terminal called `name`, whichever of this user's callers has it."""
    for caller in Caller.everyone():
        if name in caller.entries(TERMINALS.plural):
            return TERMINALS.find(caller, name)
    raise Failure(f"no such terminal: {name[:80]}")


def start(call: Call, command: str, *, rows: int = 24, cols: int = 80) -> str:
    """The id of a new terminal. Its program starts at the first `use`, or once this process has gone."""
    from casper_cli.terminals.program import Program
    from casper_cli.terminals.starting import launch_terminal

    _check_size(rows, cols)
    TERMINALS.check_room(call.caller)
    holder = launch_terminal(call, Program.in_shell(call, command), rows, cols, deferred=True)
    try:
        if entry := TERMINALS.admit(call.caller, holder, command):
            _first_channels[entry.id] = holder
            return entry.id
        raise Failure(holder.first_error() or "the terminal did not start")
    except BaseException:
        holder.close()
        raise


def use(
    call: Call,
    id: str,
    *,
    type: str = "",
    press: list[object] | None = None,
    pattern: str | None = None,
    wait: float = 0,
    rows: int | None = None,
    cols: int | None = None,
    close: bool = False,
) -> Report:
    """Type, press, wait for `pattern` or for quiet, and give the screen; then close it if asked."""
    call.outside_jail("use a terminal")
    call.may_wait(wait)
    _check_size(1 if rows is None else rows, 1 if cols is None else cols)
    entry = TERMINALS.find(call.caller, id)
    keys = list(map(str, press or ()))
    seen: Screen | Error | None = None
    first = _first_channels.pop(id, None)
    if holder := first or connect(entry.path):
        request: Use = {
            "use": {
                "type": type,
                "press": keys,
                "pattern": pattern,
                "wait": wait,
                "rows": rows,
                "cols": cols,
                "paint": call.settings.paint,
            }
        }
        with holder:
            holder.send(request)
            seen = holder.receive(wait + ANSWER_SECONDS)
    if seen and "error" in seen:
        if first:  # whoever asked for it never learns its id
            ledger.end([entry.path], "closed")
            entry.forget()
        raise Failure(seen["error"])
    if close:
        ledger.end([entry.path], "closed")
    if seen and "matched" in seen:
        report = _report(seen, save_scrolled(call, seen["scrolled"]))
        report["id"] = id
        if close and seen["state"] == "running":
            report["state"], report["stopped"] = "ended", "closed"
        return report
    status = entry.status()
    if status["state"] == "running":
        raise Failure(f"term {id} does not answer: the process that holds it is stopped or overloaded")
    return {**_report(status, save_scrolled(call, status.get("scrolled", ""))), "unsent": bool(type or keys)}


def _report(source: Screen | Status, scrolled: Scrolled | None) -> Report:
    """`source` with the file of its scrolled lines instead of their text."""
    fields: Any = source
    report: Report = fields | {"scrolled": scrolled}
    return report


def save_scrolled(call: Call, text: str) -> Scrolled | None:
    """Put the lines that scrolled off a screen in a file."""
    if not text:
        return None
    from casper_core.cut import Spill

    spill = Spill(call.caller)
    spill.add(f"{text}\n".encode())
    spill.close()
    return {"lines": text.count("\n") + 1, "path": spill.path}


def _check_size(rows: int, cols: int) -> None:
    if not (1 <= rows <= MAX_ROWS and 1 <= cols <= MAX_COLS):
        raise Failure(f"a terminal has 1 to {MAX_ROWS} rows and 1 to {MAX_COLS} columns")
