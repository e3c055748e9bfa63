"""What this command gives core: tools.lua, and the packages whose manifests it reads."""

from __future__ import annotations

import os
import sys

from casper_core.caller import Caller
from casper_core.settings import Harness, Settings
from casper_core.system import directories
from casper_core.tools.distribution import Distribution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.runner import Runner
    from casper_core.tools.wire import Result

PACKAGES = ("casper_shell", "casper_files", "casper_code", "casper_games", "casper_agents", "casper_web")
_HAS_SDK = any(os.access(f"{folder}/mcp/client", os.F_OK) for folder in sys.path if folder.startswith("/"))
DISTRIBUTION = Distribution(f"{os.path.dirname(__file__)}/tools.lua", (*PACKAGES, *["casper_mcp"] * _HAS_SDK))
DISTRIBUTION.doors["pi"] = "casper_cli.verbs.pi_extension:for_agents"
if not DISTRIBUTION.packages.setdefault("casper_mcp", None):
    from casper_cli import without_mcp

    DISTRIBUTION.add(without_mcp.MANIFEST)


def harness(name: str = "") -> Harness:
    """The harness of that name, or else the one that spawned this process."""
    if name == "magi" or "MAGI_TOOLS_CONFIGURE" in os.environ:  # which magi sets even when it is empty
        from casper_cli.magi import Magi

        return Magi()
    return Harness()


def read_settings(caller: Caller, fallback: Settings | None = None) -> Settings:
    """This process's settings. `fallback` holds those that the variables may override."""
    return Settings.read(caller, DISTRIBUTION.settings, fallback or Settings(harness=harness()))


def open_runner(
    give_up: Callable[[Result], object] | None = None,
    cwd: str | None = None,
    caller: Caller | None = None,
    fallback: Settings | None = None,
) -> Runner:
    """The declarations, loaded with this process's settings."""
    from casper_core.runner import Runner

    caller = caller or Caller.current()
    return Runner(DISTRIBUTION, read_settings(caller, fallback), caller, directories.absolute(cwd or "."), give_up)
