"""Finding and signalling the processes of one holder, and no others."""

from __future__ import annotations

import os
import time

from casper_core.caller import process_status
from casper_core.system.cpython import signal

HOLDER_VARIABLE = "CASPER_HOLDER"  # holds the id of the holder that a process started under
GRACE_SECONDS = 1.0


def signal_descendants(root: int, *numbers: int) -> None:
    everyone = _everyone()
    _signal_all(everyone, _beneath(everyone, {root}) - {root}, numbers)


def end_strays(holder_id: str) -> None:
    """End the strays: what a killed holder left running. Only the id in their environment links them to it."""
    wanted = f"\0{HOLDER_VARIABLE}={holder_id}\0".encode()
    started, asked = time.monotonic(), False
    known: dict[int, int] = {}  # with start times. One beneath another holder loses its link when that ends.
    while (waited := time.monotonic() - started) < 3 * GRACE_SECONDS:
        everyone = _everyone()
        linked = {pid for pid in everyone if known.get(pid) == everyone[pid][1] or wanted in _environment(pid)}
        strays = _beneath(everyone, linked) - {os.getpid()}
        known = {pid: everyone[pid][1] for pid in strays}
        if not strays:
            return
        if waited > GRACE_SECONDS:
            _signal_all(everyone, strays, (signal.SIGKILL,))
        elif not asked:
            _signal_all(everyone, strays, (signal.SIGTERM, signal.SIGCONT))
        asked = True
        time.sleep(0.05)


def _everyone() -> dict[int, tuple[int, int]]:
    """The parent and start time of every living process."""
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return {pid: status for pid in pids if (status := process_status(pid))}


def _beneath(everyone: dict[int, tuple[int, int]], roots: set[int]) -> set[int]:
    found, level = set(roots), roots
    while level := {pid for pid, (parent, _) in everyone.items() if parent in level} - found:
        found |= level
    return found


def _signal_all(everyone: dict[int, tuple[int, int]], pids: set[int], numbers: tuple[int, ...]) -> None:
    # Oldest first, or a shell would see its child die and run its next command.
    for pid in sorted(pids, key=lambda pid: (everyone[pid][1], pid)):
        now = process_status(pid)
        if now and now[1] == everyone[pid][1]:  # not a reused pid
            try:
                for number in numbers:
                    os.kill(pid, number)
            except OSError:
                continue


def _environment(pid: int) -> bytes:
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            return b"\0" + file.read()
    except OSError:
        return b""
