"""The two kinds of work that this package enters in a caller's ledger."""

from __future__ import annotations

from casper_core.process import ledger
from casper_core.process.ledger import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:

    class Status(ledger.Status, total=False):
        """An entry, with what its holder recorded as it exited."""

        stopped: str | None  # why it was ended, if it did not end by itself
        unlogged: int  # of a job: the bytes that a full disk lost
        screen: str  # of a terminal: its last screen
        scrolled: str  # of a terminal: the lines that left the screen unread


def status(entry: ledger.Entry) -> Status:
    return entry.status()  # type: ignore[return-value]  # the holder recorded the other fields


JOBS = Kind("job", most=32, id_bytes=4, how_to_end="end one with `job` and `kill`")
# A person may attach from another caller, so a terminal's id cannot be guessed.
TERMINALS = Kind("terminal", most=16, id_bytes=10, how_to_end="end one with `term` and `close`")
