"""Saving the output of a command whose call was cancelled or killed. This runs in the holder."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from casper_core.cut import Spill
from casper_core.process.command import drain
from casper_shell.news import CANCELLED, announce
from casper_shell.transcript import plain_text

if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_shell.log import Log


class SavedOutput:
    """A file of what casper had read into `log`, and of what is still in the `pipe`.

    It is written and announced at once, because the next call may come while the command is still being ended.
    """

    def __init__(self, call: Call, command: str, log: Log, pipe: int) -> None:
        self._pipe = pipe
        os.set_blocking(pipe, False)
        lost, data = log.since(0)
        self._spill = Spill(call.caller)
        if lost:
            self._spill.add(f"… {lost} earlier bytes dropped …\n".encode())
        text = plain_text(data + self._unread())
        self._spill.add(text)
        record = {
            "command": command[:1000],
            "path": self._spill.path,
            "printed": bool(text),
            "policy": call.policy.record() if call.policy else None,
        }
        announce(call, f"{CANCELLED}{time.time_ns():x}.json", record)

    def finish(self) -> None:
        """Add what the command printed as it ended."""
        self._spill.add(plain_text(self._unread()))
        self._spill.close()

    def _unread(self) -> bytes:
        data = bytearray()
        drain(self._pipe, data.extend)
        return bytes(data)
