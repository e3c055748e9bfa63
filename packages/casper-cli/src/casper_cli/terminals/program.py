"""A program to run in a terminal."""

from __future__ import annotations

from casper_core.process import environment
from casper_core.shell import script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


class Program:
    """What to start, and where. With `command`, `argv` is the shell that reads it."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, command: str | None = None) -> None:
        self.argv = argv
        self.env = env
        self.cwd = cwd
        self.command = command

    @classmethod
    def in_shell(cls, call: Call, command: str) -> Program:
        return cls(*script.for_terminal(call, environment.inherited()), command)
