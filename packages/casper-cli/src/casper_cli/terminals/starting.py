"""Starting a terminal's holder."""

from __future__ import annotations

import os

from casper_core.process.holder import launch
from casper_core.shell import script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_cli.terminals.program import Program
    from casper_core.call import Call
    from casper_core.process.holder import Holder, ParentChannel, Work


def launch_terminal(call: Call, program: Program, rows: int, cols: int, *, deferred: bool) -> ParentChannel:
    """Fork a holder for a `HeldTerminal`, which explains `deferred`."""
    files = [] if program.command is None else [script.command_file(program.command)]

    def begin(holder: Holder) -> Work:
        from casper_cli.terminals.held import HeldTerminal  # only the holder pays for the emulator

        return HeldTerminal(holder, program, files, rows, cols, deferred)

    try:
        return launch(call, "start a terminal", begin, files)
    finally:
        for fd in files:
            os.close(fd)
