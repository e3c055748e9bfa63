"""`casper run`."""

from __future__ import annotations

import os

from casper_cli import request
from casper_cli.wiring import open_runner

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
    if call.follow:
        runner.progress = lambda text: door.send({"event": "output", "text": text})
    return [runner.run(call.tool, call.args, call.answered)]
