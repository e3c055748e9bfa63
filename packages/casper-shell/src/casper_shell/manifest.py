"""What this package adds to casper. All of it runs outside the jail, and puts the programs that it starts inside."""

from __future__ import annotations

import os

from casper_core.caller import slot
from casper_core.manifest import Manifest, Primitive
from casper_core.settings import Setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def state_slot(call: Call) -> str:
    """The name under which the caller keeps its shell's state. A jailed shell's is kept apart."""
    return slot("jailed-shell" if call.settings.jailed else "shell", os.path.realpath(call.cwd))


def last_directory(call: Call) -> str | None:
    """Where the caller's last command left off."""
    return call.caller.recall(state_slot(call)).get("directory")


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("takes text")
    return value


MANIFEST = Manifest(
    {
        "exec": Primitive("casper_shell.execute:execute", outside=True),
        "job.list": Primitive("casper_shell.jobs:list_jobs", outside=True),
        "job.news": Primitive("casper_shell.news:news", outside=True),
        "job.read": Primitive("casper_shell.jobs:read", outside=True),
        "shell.allows": Primitive("casper_shell.jail_news:allows", outside=True),
        "shell.directory": Primitive("casper_shell.state:directory", outside=True),
        "shell.run": Primitive("casper_shell.run:run", outside=True),
        "term.list": Primitive("casper_shell.terminals.primitives:list_terminals", outside=True, needs="casper_screen"),
        "term.start": Primitive("casper_shell.terminals.primitives:start", outside=True, needs="casper_screen"),
        "term.use": Primitive("casper_shell.terminals.primitives:use", outside=True, needs="casper_screen"),
    },
    settings=[
        Setting("shell_prefix", "text", "shell code that runs ahead of each command", _text),
        Setting("shell_path", "text", "the shell that runs commands, in place of the bash on PATH", _text),
    ],
    command_directory=[last_directory],
    programs={"bash": "runs `shell` commands; without it, sh does"},
)
