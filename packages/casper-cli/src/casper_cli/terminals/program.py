"""A program to run in a terminal, and starting its holder."""

from __future__ import annotations

import os

from casper_core.process import environment
from casper_core.process.holder import launch
from casper_core.shell import script
from casper_core.shell.state import ShellState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.holder import Holder, Launched, Work


class Program:
    """With `command`, `argv` is the shell that reads it."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, command: str | None = None) -> None:
        self.argv = argv
        self.env = env
        self.cwd = cwd
        self.command = command

    @classmethod
    def in_shell(cls, call: Call, command: str) -> Program:
        state = ShellState(call, environment.inherited())
        return cls(script.argv(), state.env, state.directory, command)

    def start(self, rows: int, cols: int, stays: bool) -> Launched:
        files = [] if self.command is None else [script.command_file(self.command)]

        def begin(holder: Holder) -> Work:
            from casper_cli.terminals.held import HeldTerminal  # only the holder pays for the emulator

            return HeldTerminal(holder, self, files, rows, cols, stays)

        try:
            return launch(begin, files)
        finally:
            for fd in files:
                os.close(fd)
