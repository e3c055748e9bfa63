"""`casper mcp`."""

from __future__ import annotations

import os

from casper_cli.mcp.server import Server
from casper_cli.mcp.tools import Tools
from casper_core.caller import Caller
from casper_core.errors import Refusal
from casper_core.system.directories import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from casper_cli.door import Door


def main(door: Door) -> NoReturn:
    try:
        root = _root(door.words)
    except Refusal as error:
        from casper_core.system import stderr

        stderr.warn(str(error))  # which is what a client shows of a server that did not start
        raise
    Server(door.out, Tools(root, Caller.process(os.getpid()))).serve()
    door.exit()


def _root(words: list[str]) -> str:
    match words:
        case []:
            return absolute(".")
        case ["--root", directory]:
            pass
        case [word] if word.startswith("--root="):
            directory = word.removeprefix("--root=")
        case _:
            raise Refusal(f"`mcp` takes only `--root DIR`, not `{' '.join(words)}`")
    if not directory or not os.path.isdir(root := absolute(directory)):
        raise Refusal(f"`--root` takes a directory, which `{directory}` is not")
    return root
