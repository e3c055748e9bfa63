"""Sub-agents for casper, run by Pi.

`catalogue` lists the custom types, which `typefile` parses, and the models. `starting` makes a call into a `recipe`,
with a model from `models`, extensions and skills from `installed`, the parent's `trust`, any inherited `conversation`
and any `worktree`, and launches a holder. In the holder, `child` waits its turn with `queueing` and runs Pi; `rpc`
encodes what passes between them, `dialogue` decides what to say next, and `usage` counts the cost. Pi runs the shell of
a read-only agent through `readonly`. An agent's state is kept on disk by `records`, and its messages are read by
`transcript`. `results` reaches it for the model, `command` (casper-agent) for the person, and `events` for a harness;
`display` puts it in words and `tree` draws it.

Every call of casper asks whether to declare the agent tools. All that this takes is here, so that it costs one import.
"""

from __future__ import annotations

import os

from casper_core.process.programs import find_program
from casper_core.settings import count, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call

CHILD = "CASPER_AGENT"  # set in the environment of every Pi that is started here
_DEFAULTS = {"command": ["pi"], "concurrency": 4, "timeout": 3600}


def available(call: Call) -> bool:
    """Whether Pi is there, and this casper is not itself beneath an agent."""
    return not os.environ.get(CHILD) and bool(find_program(setting(call, "command")[0]))


def setting(call: Call, name: str) -> Any:
    """One field of the `agents` setting, or its default."""
    return (_DEFAULTS | call.settings.values.get("agents", {}))[name]


def check_setting(value: object) -> dict[str, object]:
    """The `agents` setting, checked. Raises ValueError, worded to follow the setting's name."""
    checks = {"command": _command, "concurrency": count, "timeout": _seconds}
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


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 < value < 1e9:
        raise ValueError("takes a number of seconds above zero")
    return value
