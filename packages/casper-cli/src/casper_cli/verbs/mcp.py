"""`casper mcp`."""

from __future__ import annotations

import os

from casper_cli.mcp.server import Server
from casper_cli.mcp.tools import Tools
from casper_cli.wiring import harness
from casper_core.caller import Caller
from casper_core.errors import Refusal
from casper_core.settings import JAIL_VARIABLE, NO_JAIL, STANDARD, Settings
from casper_core.system.directories import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from casper_cli.door import Door

_FLAGS = "`--root DIR`, `--tools a,b`, `--[no-]jail`, `--offline`, `--reach` and `--[no-]compact`"
_IMAGE_BYTES = (5 << 20) * 3 // 4  # 5 MiB as base64, beyond which a model provider rejects the whole request
_OUTPUT_BYTES = 50000


def main(door: Door) -> NoReturn:
    try:
        tools = _from_flags(door.words)
    except Refusal as error:
        _warn(str(error))  # which is what a client shows of a server that did not start
        raise
    Server(door.out, tools).serve()
    door.exit()


def _from_flags(words: list[str]) -> Tools:
    values: dict[str, str] = {}
    switches = {"jail": True, "compact": True}
    left = iter(words)
    for word in left:
        flag, equals, value = word.partition("=")
        if flag in ("--root", "--tools"):
            values[flag] = value if equals else next(left, "")
        elif word in ("--offline", "--reach"):
            values[flag] = ""
        elif word in ("--jail", "--no-jail", "--compact", "--no-compact"):
            switches[word.rpartition("-")[2]] = not word.startswith("--no-")
        else:
            raise Refusal(f"`mcp` takes {_FLAGS}, not `{word}`")

    directory = values.get("--root", ".")
    if not directory or not os.path.isdir(root := absolute(directory)):
        raise Refusal(f"`--root` takes a directory, which `{directory}` is not")
    only = [name.strip() for name in values.get("--tools", "").split(",") if name.strip()]
    if "--tools" in values and (not only or only[0].startswith("--")):
        raise Refusal("`--tools` takes names with commas between them, such as `cat,grep,edit`")
    if ("--offline" in values) + ("--reach" in values) + (not switches["jail"]) > 1:
        raise Refusal("`--offline`, `--reach` and `--no-jail` each decide the network, so give only one of them")

    size = {"compact": True} if switches["compact"] else {"output_bytes": _OUTPUT_BYTES}
    reach = True if "--reach" in values else False if "--offline" in values else None
    defaults = Settings(
        size | {"image_bytes": _IMAGE_BYTES}, STANDARD if switches["jail"] else NO_JAIL, harness(), reach
    )
    _check_variable(words)
    return Tools(root, Caller.process(os.getpid()), only or None, defaults)


def _check_variable(words: list[str]) -> None:
    """CASPER_JAIL prevails over the flags, but must not quietly undo one."""
    if not (profile := os.environ.get(JAIL_VARIABLE, "").strip()):
        return
    given = Settings(profile=profile)
    fixed = not given.standard
    unmet = {"--jail": not given.jailed, "--no-jail": given.jailed, "--offline": fixed, "--reach": fixed}
    for flag in filter(unmet.get, words):
        _warn(f"`{flag}` has no effect, because {JAIL_VARIABLE} is {profile[:80]}")


def _warn(text: str) -> None:
    from casper_core.system import stderr

    stderr.warn(text)
