"""What this command gives core: tools.lua, and the one table of optional packages."""

from __future__ import annotations

import os

from casper_core.caller import Caller
from casper_core.settings import Harness, Setting, Settings
from casper_core.system import directories
from casper_core.tools.distribution import Distribution, Optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.runner import Runner
    from casper_core.tools.wire import Result


def _check_agents_setting(value: object) -> object:
    from casper_agents import check_setting  # optional, and imported only when the setting is given

    return check_setting(value)


DISTRIBUTION = Distribution(
    f"{os.path.dirname(__file__)}/tools.lua",
    [
        Optional(
            "casper_screen",
            {
                "term.list": "casper_shell.terminals.primitives:list_terminals",
                "term.start": "casper_shell.terminals.primitives:start",
                "term.use": "casper_shell.terminals.primitives:use",
            },
        ),
        Optional(
            "casper_code",
            {
                "code.check": "casper_code.syntax.check:check",
                "code.choose": "casper_code.overview:choose",
                "code.map": "casper_code.overview:overview",
                "code.outline": "casper_code.outline:outline",
                "code.definition": "casper_code.lookup:find_definition",
                "code.search": "casper_code.lookup:search",
            },
            declarations="code.lua",
        ),
        Optional("casper_games", {"games.start": "casper_games:start"}),
        Optional(
            "casper_agents",
            {
                "agents.available": "casper_agents:available",
                "agents.models": "casper_agents.catalogue:list_models",
                "agents.notices": "casper_agents.results:notices",
                "agents.read": "casper_agents.results:read",
                "agents.start": "casper_agents.starting:start",
                "agents.steer": "casper_agents.results:steer",
                "agents.stop": "casper_agents.results:stop",
                "agents.types": "casper_agents.catalogue:custom_types",
            },
            [
                Setting(
                    "agents",
                    "table",
                    "for sub-agents: `command` (pi), `concurrency` (4) and `timeout` (3600 seconds)",
                    _check_agents_setting,
                )
            ],
            "agents.lua",
        ),
    ],
)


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
