"""`casper run`."""

from __future__ import annotations

import os

from casper_cli import request
from casper_cli.wiring import open_runner
from casper_core.errors import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_core.tools.wire import Result


def main(door: Door) -> list[Result]:
    tool, *words = door.words or [""]
    if words in (["-h"], ["--help"]):
        from casper_cli.person import tool_usage

        door.print(tool_usage(open_runner().find(tool).card()))
        door.exit()
    if words:
        call = request.from_words(tool, words)
    else:
        call = request.from_stream(tool or None, () if os.isatty(0) else door.chunks())
    runner = open_runner(lambda result: door.answer([dict(result)]), call.cwd)
    if tool and (call.answered or call.cwd) and runner.settings.standard:
        # In this form stdin may be a model's arguments as they came, which must not answer for the person.
        raise Refusal(
            "in the standard jail, a call with `answered` or `cwd` goes to `casper run` with no tool after it"
        )
    if call.follow:
        runner.progress = lambda text: door.send({"event": "output", "text": text})
    return [runner.run(call.tool, call.args, call.answered)]
