"""A lifeline: a pipe that kills a child when its parent dies, however it dies.

The parent holds the writing end and never writes. When that end closes, the kernel sends the signal, so the child
needs to run no code for it and may be any program.
"""

import fcntl
import os

from casper_core.system.cpython import signal


def tie(reading_end: int, pid: int) -> None:
    """Have `pid`, or the group `-pid`, killed once every writing end has closed. It must keep `reading_end` open.

    A fork ties itself before it closes its own copy of the writing end, so that an earlier death is not missed.
    """
    fcntl.fcntl(reading_end, fcntl.F_SETOWN, pid)
    fcntl.fcntl(reading_end, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(reading_end, fcntl.F_SETFL, os.O_ASYNC)
