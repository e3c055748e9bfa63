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
        tools = _from_flags(door.words)
    except Refusal as error:
        from casper_core.system import stderr

        stderr.warn(str(error))  # which is what a client shows of a server that did not start
        raise
    Server(door.out, tools).serve()
    door.exit()


def _from_flags(words: list[str]) -> Tools:
    values: dict[str, str] = {}
    left = iter(words)
    for word in left:
        flag, equals, value = word.partition("=")
        if flag in ("--root", "--tools"):
            values[flag] = value if equals else next(left, "")
        elif word in ("--compact", "--jail"):
            values[flag] = ""
        else:
            raise Refusal(f"`mcp` takes `--root DIR`, `--tools a,b`, `--compact` and `--jail`, not `{word}`")

    directory = values.get("--root", ".")
    if not directory or not os.path.isdir(root := absolute(directory)):
        raise Refusal(f"`--root` takes a directory, which `{directory}` is not")
    only = [name.strip() for name in values.get("--tools", "").split(",") if name.strip()]
    if "--tools" in values and (not only or only[0].startswith("--")):
        raise Refusal("`--tools` takes names with commas between them, such as `cat,grep,edit`")
    return Tools(root, Caller.process(os.getpid()), only or None, "--compact" in values, "--jail" in values)
