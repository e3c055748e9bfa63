"""A program to run in a terminal."""

from __future__ import annotations

from casper_shell.script import for_terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

# These describe the terminal, so they are not taken from casper's or the shell's. None is unset.
_OF_THE_TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LINES": None, "COLUMNS": None}


class Program:
    """What to start, and where. `files` are descriptors for it, by the number that each is to have."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, files: dict[int, int] | None = None) -> None:
        self.argv = argv
        self.env = {name: value for name, value in (env | _OF_THE_TERMINAL).items() if value is not None}
        self.cwd = cwd
        self.files = files or {}

    @classmethod
    def in_shell(cls, call: Call, command: str, cwd: str = "") -> Program:
        """A shell that runs `command` from where the last one left off, or in `cwd`."""
        script = for_terminal(call, command, cwd, _OF_THE_TERMINAL)
        return cls(script.argv, script.env, call.cwd, script.files)
