"""The environment that programs get."""

from __future__ import annotations

import os

from casper_core import caller, settings
from casper_core.call import Call
from casper_core.errors import Failure

# These speak of this call. A casper started by the program must not take them for its own.
_PRIVATE = (caller.VARIABLE, settings.VARIABLE, "CASPER_AGENT_NOTICES", "CASPER_IMPORTED")
_OF_PARENT_AGENT = "CASPER_PARENT_"
# Before the name of a variable that is for programs alone, since it would have casper itself load a project's code.
FOR_PROGRAMS = "CASPER_FOR_PROGRAMS_"
# It fails, because an editor that does nothing would make `git rebase -i` go ahead.
_NO_EDITOR = (
    "sh -c 'echo \"casper: there is no terminal here for an editor. Give the text another way, "
    "put GIT_EDITOR=true before a git command to keep its message, or run it in a terminal.\" >&2; exit 1' sh"
)
# In place of the user's git configuration, yet yielding to whatever editor the command itself names.
_GIT_EDITOR = r'eval "${GIT_EDITOR:-${VISUAL:-$EDITOR}}" \"\$@\" #'


def inherited(call: Call) -> dict[str, str]:
    """The environment that casper was given, less what was meant for casper alone, and what a jail keeps back."""
    env = {
        name.removeprefix(FOR_PROGRAMS): value for name, value in os.environ.items() if name and name not in _PRIVATE
    }
    withheld = call.settings.harness.withholds
    env = {name: value for name, value in env.items() if not (name.startswith(_OF_PARENT_AGENT) or withheld(name))}
    # Python sets this for itself under LANG=C. A fork that is in the jail has no /proc to tell by.
    if env.get("LC_CTYPE") == "C.UTF-8" and not Call.ask_parent:
        with open("/proc/self/environ", "rb") as file:
            if b"LC_CTYPE=C.UTF-8" not in file.read().split(b"\0"):
                del env["LC_CTYPE"]
    if call.policy:
        from casper_jail.variables import jailed_environment

        return jailed_environment(call.policy, env)
    return env


def unattended(call: Call) -> dict[str, str]:
    """The inherited environment, changed so that nothing waits for a person."""
    env = inherited(call)
    for name in ("VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"):
        env.pop(name, None)
    options = [env.get("GIT_CONFIG_PARAMETERS"), *(f"'{key}.editor={_GIT_EDITOR}'" for key in ("core", "sequence"))]
    env.setdefault("PYTHONUNBUFFERED", "1")  # or a Python server's ready line would never come
    return env | {"EDITOR": _NO_EDITOR, "GIT_CONFIG_PARAMETERS": " ".join(filter(None, options))}


def with_changes(env: dict[str, str], changes: dict[str, object] | None) -> dict[str, str]:
    """`env` with a plugin's variables laid over it; `false` removes one."""
    merged = {**env, **(changes or {})}
    return {word(name): word(value) for name, value in merged.items() if value is not False}


def word(value: object) -> str:
    """A value from Lua as one argument or variable."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float)) or "\0" in str(value):
        raise Failure("a program's arguments and variables must be text or numbers, with no NUL character")
    return str(value)
