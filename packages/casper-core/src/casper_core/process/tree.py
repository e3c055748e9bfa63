"""Finding and signalling the processes of one holder, and no others."""

from __future__ import annotations

import os
import time

from casper_core.caller import process_status
from casper_core.system.cpython import signal

MARK = "CASPER_HOLDER"
GRACE_SECONDS = 1.0


def signal_descendants(root: int, *numbers: int) -> None:
    everyone = _everyone()
    _signal_all(everyone, _beneath(everyone, {root}) - {root}, numbers)


def end_strays(mark: str) -> None:
    """End what a killed holder left. Nothing links those processes to it but the mark in their environment."""
    wanted = f"\0{MARK}={mark}\0".encode()
    started, asked = time.monotonic(), False
    while (waited := time.monotonic() - started) < 3 * GRACE_SECONDS:
        everyone = _everyone()
        strays = _beneath(everyone, {pid for pid in everyone if wanted in _environment(pid)}) - {os.getpid()}
        if not strays:
            return
        if waited > GRACE_SECONDS:
            _signal_all(everyone, strays, (signal.SIGKILL,))
        elif not asked:
            _signal_all(everyone, strays, (signal.SIGTERM, signal.SIGCONT))
        asked = True
        time.sleep(0.05)


def _everyone() -> dict[int, tuple[int, int]]:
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
