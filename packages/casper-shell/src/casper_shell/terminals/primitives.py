"""`casper.term`: terminals that are kept between calls."""

from __future__ import annotations

from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.channel import connect
from casper_shell import kinds
from casper_shell.jail_news import tell
from casper_shell.kinds import TERMINALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call
    from casper_core.process.channel import Channel, Error
    from casper_core.process.ledger import Entry
    from casper_shell.kinds import Status
    from casper_shell.terminals.messages import Report, Screen, Scrolled, Use, UseArguments

MAX_ROWS, MAX_COLS = 500, 1000
ANSWER_SECONDS = 10
_first_channels: dict[str, Channel] = {}  # from `start`, for the first `use` of each terminal


def list_terminals(call: Call, id: str | None = None) -> list[Report]:
    """The caller's terminals; or the one called `id`, whichever of this user's callers has it."""
    entries = [find_terminal(call, id)] if id else TERMINALS.entries(call.caller)
    return [_report(kinds.status(entry)) for entry in entries if entry.usable_by(call)]


def find_terminal(call: Call, name: str) -> Entry:
    """The terminal called `name`, whichever of this user's callers has it."""
    for caller in Caller.everyone():
        if name in caller.entries(TERMINALS.folder):
            entry = TERMINALS.find(caller, name)
            entry.require_usable(call)
            return entry
    raise Failure(f"no such terminal: {name[:80]}")


def start(call: Call, command: str, *, rows: int = 24, cols: int = 80, cwd: str = "") -> str:
    """The id of a new terminal. Its program starts at the first `use`, or once this process has gone."""
    from casper_shell.terminals.program import Program
    from casper_shell.terminals.starting import launch_terminal

    _check_size(rows, cols)
    TERMINALS.check_room(call.caller)
    holder = launch_terminal(call, Program.in_shell(call, command, cwd), rows, cols, deferred=True)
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
    paste: str = "",
    press: list[object] | None = None,
    pattern: str | None = None,
    wait: float = 0,
    rows: int | None = None,
    cols: int | None = None,
    only_new: bool = False,
    close: bool = False,
    force: bool = False,
) -> Report:
    """Type, paste, press, wait for `pattern` or for quiet, and give the screen; then close it if asked."""
    call.may_wait(wait + ANSWER_SECONDS)
    _check_size(1 if rows is None else rows, 1 if cols is None else cols)
    entry = TERMINALS.find(call.caller, id)
    entry.require_usable(call)
    items = [f"paste:{paste}"] if paste else []
    items += [str(key) for key in press or () if key != ""]
    arguments: UseArguments = {
        "type": type,
        "press": items,
        "pattern": pattern,
        "wait": wait,
        "rows": rows,
        "cols": cols,
        "paint": call.settings.paint,
        "only_new": only_new or bool(call.policy),  # in which a denial is sought, so that it is told once
    }
    # The first use starts the program. Nothing may stand in the way of only looking, or of closing one.
    text = entry.start().get("command", "") if id in _first_channels else type + paste
    try:
        with call.around_command(text, "terminal", force or not (text or items)):
            seen = _ask(entry, arguments)
            if close:
                ledger.end([entry.path], "closed")
    except Failure:
        if id in _first_channels:  # it was refused, and would otherwise start when this process has gone
            ledger.end([entry.path], "closed")
        raise
    if seen and "matched" in seen:
        report = _with_text(call, seen, only_new)
        report["id"] = id
        if close and seen["state"] == "running":
            report["state"], report["stopped"] = "ended", "closed"
        tell(call, (seen.get("new") or "").encode())
        return report
    status = kinds.status(entry)
    if status["state"] == "running":
        raise Failure(f"term {id} does not answer: the process that holds it is stopped or overloaded")
    tell(call, str(status.get("new") or "").encode())
    return {**_with_text(call, status, only_new), "unsent": bool(type or items)}


def _ask(entry: Entry, arguments: UseArguments) -> Screen | None:
    """The holder's answer, if it lives."""
    first = _first_channels.pop(entry.id, None)
    if not (holder := first or connect(entry.path)):
        return None
    with holder:
        request: Use = {"use": arguments}
        holder.send(request)
        seen: Screen | Error | None = holder.receive(arguments["wait"] + ANSWER_SECONDS)
    if seen is None or "error" not in seen:
        return seen
    if first:  # whoever asked for it never learns its id
        ledger.end([entry.path], "closed")
        entry.forget()
    raise Failure(seen["error"])


def _with_text(call: Call, source: Screen | Status, only_new: bool) -> Report:
    """`source` with its new lines if they were asked for and it has them, or else a file of its scrolled ones."""
    report = _report(source)
    if not only_new or (new := report.get("new")) is None:
        report["new"], report["scrolled"] = None, save_scrolled(call, source.get("scrolled", ""))
    elif call.settings.compact and new:
        from casper_shell.repeats import Repeats

        repeats = Repeats()
        report["new"] = (repeats.feed(f"{new}\n".encode()) + repeats.finish()).decode().removesuffix("\n")
    return report


def _report(source: Screen | Status) -> Report:
    """`source` without the text of its scrolled lines."""
    fields: Any = source
    report: Report = fields | {"scrolled": None}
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
