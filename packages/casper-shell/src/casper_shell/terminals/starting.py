"""Starting a terminal's holder."""

from __future__ import annotations

import os

from casper_core.process.holder import launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.holder import Holder, ParentChannel, Work
    from casper_shell.terminals.program import Program


def launch_terminal(call: Call, program: Program, rows: int, cols: int, *, deferred: bool) -> ParentChannel:
    """Fork a holder for a `HeldTerminal`, which explains `deferred`."""
    files = list(program.files.values())

    def begin(holder: Holder) -> Work:
        from casper_shell.terminals.held import HeldTerminal  # only the holder pays for the emulator

        return HeldTerminal(holder, program, rows, cols, deferred)

    try:
        return launch(call, "start a terminal", begin, files)
    finally:
        for fd in files:
            os.close(fd)
