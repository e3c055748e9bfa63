"""`casper play <tool> [name=value…]`: casper as its own harness, in the person's terminal."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from casper_cli import magi, request
from casper_cli.wiring import DISTRIBUTION, harness, open_runner
from casper_core import caller as callers
from casper_core.caller import Caller
from casper_core.errors import Refusal
from casper_core.process import ledger
from casper_core.settings import Settings

if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_core.runner import Runner
    from casper_core.tools.wire import Result

_RUNS = 3
_HIDDEN_ROWS = 16


def main(door: Door) -> list[Result]:
    if not door.words:
        raise Refusal("usage: casper play <tool> [name=value…], such as `casper play dino`")
    if not DISTRIBUTION.packages["casper_screen"]:
        raise Refusal("`play` needs the casper-screen package, which is not installed")
    call = request.from_words(door.words[0], door.words[1:])
    kept = Settings(Caller.current().recall("settings"), harness=harness(magi.SURFACES.get(call.tool, "")))
    # A session that the person named is theirs to end. Otherwise this process is the caller.
    own = not os.environ.get(callers.VARIABLE)
    if own:
        os.environ[callers.VARIABLE] = f"process:{os.getpid()}"
    runner = open_runner(lambda result: door.answer([dict(result)]), fallback=kept)
    try:
        result = _play(runner, call)
    finally:
        if own:
            ledger.dismiss(runner.caller)
    return [result]


def _play(runner: Runner, call: request.Request) -> Result:
    from casper_cli.surface.hosting import pick, show

    if runner.find(call.tool).hidden:  # it cannot be run, but its surface opens
        return {"said": show(runner, call, _HIDDEN_ROWS, None) or "closed"}
    answered = None
    for _ in range(_RUNS):
        result = runner.run(call.tool, call.args, answered)
        shown = result.get("shown")
        if shown and shown["shown"] == "surface":
            answered = show(runner, call, shown["rows"], shown.get("tick"))
        elif shown and shown["shown"] == "ask":
            answered = pick(shown)
        else:
            return result
        if answered is None:
            return {"said": "closed without an answer", "failed": True}
    return {"said": f"`{call.tool}` was still asking after {_RUNS} runs", "failed": True}
