"""All that casper does for magi alone. `hints` completes its results, and `image` and `workflows` are its verbs."""

from __future__ import annotations

import os

from casper_core.settings import Harness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_core.tools.wire import Result

IMAGE_BYTES = 256 << 10
SURFACES = {"permission": "magi"}  # it opens these with no call before, and perhaps without its variable
# What magi keeps from any program outside its own family, since each grants some power. So does any *_DEBUG_LOG.
_OF_THE_FAMILY = frozenset((
    "BALTHASAR_AGENT", "CASPER_JAIL", "MAGI_AGENT_DOOR", "MAGI_API_SOCKET", "MAGI_COORD_PROGRAM", "MAGI_GRANTS",
    "MAGI_HOST_SOCKET", "MAGI_MELCHIOR_TOKEN", "MAGI_MELCHIOR_TOKEN_FILE", "MAGI_MEMORY_AGENT", "MAGI_MEMORY_DOOR",
    "MAGI_NO_SPAWN", "MAGI_PARENT_HOST_SOCKET", "MAGI_SESSION_PID", "MAGI_TOOLS_DOOR", "MELCHIOR_CONFIG", "NERV_GIVEN",
    "NERV_LOG",
))  # fmt: skip


class Magi(Harness):
    name = "magi"
    variable = "MAGI_TOOLS_CONFIGURE"
    defaults: Mapping[str, object] = {"compact": True, "literal_paths": True, "image_bytes": IMAGE_BYTES}
    aliases: Mapping[str, str] = {"read": "cat"}  # the name that magi's prompt tells the model to use
    declarations = (f"{os.path.dirname(__file__)}/permission.lua",)
    lists_unjailed = True
    unjail = "set magi.isolation = false"

    def withholds(self, variable: str) -> bool:
        return variable == self.variable or variable in _OF_THE_FAMILY or variable.endswith("_DEBUG_LOG")

    def finish(self, result: Result, tool: str, args: object, needs: str | None) -> None:
        from casper_cli.magi import hints

        hints.add(result, tool, args, repeatable=needs == "read")
