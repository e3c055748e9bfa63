"""Sub-agents for casper, run by Pi.

`catalogue` lists the custom types, which `typefile` parses, and the models. `starting` makes a call into a `recipe`,
with a model from `models`, extensions and skills from `installed`, a policy from `jails`, any inherited `conversation`
and any `worktree`. Pi runs outside that jail, so `exposure` tells what a jailed command could have written, and
`program` starts Pi without any of it, or with the parent's `trust` where there is no jail. Pi's tools are casper's, as
the `brief` tells its extension.

In the agent's holder, `child` waits its turn with `queueing` and runs Pi; `rpc` encodes what passes between them,
`dialogue` decides what to say next, and `usage` counts the cost. An agent's state is kept on disk by `records`, and its
messages are read by `transcript`. `results` reaches it for the model, `command` (casper-agent) for the person, and
`events` for a harness; `display` puts it in words and `tree` draws it.

Every call of casper asks whether to declare the agent tools. All that this takes is here, so that it costs one import.
"""

from __future__ import annotations

import os

from casper_core.process.programs import find_program
from casper_core.settings import count, table
from casper_core.system import directories

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call

CHILD = "CASPER_AGENT"  # set in the environment of every Pi that is started here
BRIEF = "CASPER_AGENT_BRIEF"  # likewise, but it does not reach what that Pi's tools start
KEPT_DAYS = 14  # of an idle agent's record and ignored output
_DEFAULTS = {"command": ["pi"], "concurrency": 4, "timeout": 3600, "extensions": []}


def available(call: Call) -> bool:
    """Whether Pi is there, and this casper is not itself beneath an agent."""
    return not os.environ.get(CHILD) and bool(find_program(setting(call, "command")[0]))


def offered(call: Call) -> bool:
    """Whether this call's jail, if it has one, has the network that an agent needs."""
    return not call.policy or bool(call.policy.reach)


def pi_directory() -> str:
    return directories.absolute(os.environ.get("PI_CODING_AGENT_DIR") or f"{directories.home()}/.pi/agent")


def setting(call: Call, name: str) -> Any:
    """One field of the `agents` setting, or its default."""
    return (_DEFAULTS | call.settings.values.get("agents", {}))[name]


def check_setting(value: object) -> dict[str, object]:
    """The `agents` setting, checked. Raises ValueError, worded to follow the setting's name."""
    checks = {"command": _command, "concurrency": count, "timeout": _seconds, "extensions": _names}
    checked = {}
    for name, given in table(value).items():
        if name not in checks:
            raise ValueError(f"has no `{name}`; it holds {', '.join(checks)}")
        try:
            if given is not None:
                checked[name] = checks[name](given)
        except ValueError as error:
            raise ValueError(f"holds `{name}`, which {error}") from None
    return checked


def _command(value: object) -> list[str]:
    words = [value] if isinstance(value, str) else value
    if not (isinstance(words, list) and words and all(isinstance(w, str) and w and "\0" not in w for w in words)):
        raise ValueError("takes a program, or a list of a program and its arguments")
    program = os.path.expanduser(words[0])
    return [os.path.abspath(program) if "/" in program else program, *words[1:]]


def _names(value: object) -> list[str]:
    names = [value] if isinstance(value, str) else [] if value == {} else value
    if not (isinstance(names, list) and all(isinstance(name, str) and name for name in names)):
        raise ValueError("takes a list of the names of extensions and MCP servers")
    return names


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 < value < 1e9:
        raise ValueError("takes a number of seconds above zero")
    return value
