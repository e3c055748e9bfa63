"""One program under a holder: the holder's side, and casper's wait for it."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.process.holder import ENDING_SECONDS, Work, launch
from casper_core.process.spawning import duplicates
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import TypedDict, final

    from casper_core.call import Call
    from casper_core.process.channel import Error
    from casper_core.process.holder import Holder, ParentChannel

    Sinks = Mapping[int, Callable[[bytes], object]]

    @final
    class Exit(TypedDict):
        """From a holder: how its command ended."""

        status: int | None  # the exit code, or minus the signal
        survivors: bool  # some of its children still run
        why: str  # the holder's reason for ending it, or empty

    class Ending(TypedDict, total=False):
        """An exit status as Lua sees it: one key or the other."""

        code: int | None
        signal: str

    class Captured(TypedDict):
        out: bytes
        err: bytes
        code: int  # -1 if it did not exit by itself


_CAPTURED_BYTES = 8 << 20  # of each end of each stream
CHUNK_BYTES = 1 << 16
_PIPE_BYTES = 1 << 20  # the most that a pipe can be made to hold
# Time for `cmd &` or `>(tee log)` to finish before it is counted as left running.
_LINGER_SECONDS = 0.15
_TICK_SECONDS = 0.1


class Command(Work):
    """The work of running one program and sending its `Exit`. `files` are as `duplicates` takes them."""

    def __init__(
        self,
        holder: Holder,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: str,
        files: Sequence[int] | Mapping[int, int],
    ) -> None:
        self.holder = holder
        self.status: int | None = None
        actions = duplicates(files)
        self._pid = holder.spawn(argv, env, cwd, actions)
        for fd in {source for _, source, _ in actions} - {0}:
            os.close(fd)

    def exited(self, pid: int, status: int) -> None:
        if pid == self._pid and self.status is None:
            self.status = status
            self.holder.later(_LINGER_SECONDS, self._report_survivors)

    def finished(self) -> None:
        self._report(survivors=False)

    def _report_survivors(self) -> None:
        if not self.holder.ending:
            self._report(survivors=True)

    def _report(self, survivors: bool) -> None:
        if not self.holder.parent.closed:
            message: Exit = {"status": self.status, "survivors": survivors, "why": self.holder.ending}
            self.holder.parent.send(message)


def capture(
    call: Call, argv: Sequence[str], env: Mapping[str, str], cwd: str, stdin: bytes, timeout: float
) -> Captured:
    """Run a program to its end, and end whatever it leaves running."""
    from casper_core.cut import Ends

    call.may_wait(timeout)
    out, err = Ends(_CAPTURED_BYTES, call), Ends(_CAPTURED_BYTES, call)
    (out_pipe, out_end), (err_pipe, err_end) = os.pipe(), os.pipe()
    files = [storage.nameless(stdin), out_end, err_end]
    try:
        with launch(call, f"start {argv[0]}", lambda holder: Command(holder, argv, env, cwd, files), files) as holder:
            try:
                outcome = follow(holder, {out_pipe: out.add, err_pipe: err.add}, timeout)
            finally:
                holder.dismiss()
    finally:
        for fd in (*files, out_pipe, err_pipe):
            os.close(fd)
    if outcome["why"] == "timeout":
        if err.total:
            err.add(b"\n")
        err.add(f"{argv[0]} timed out after {timeout:g} s".encode())
    status = outcome["status"]
    code = -1 if outcome["why"] or status is None else max(status, -1)
    return {"out": out.finish(), "err": err.finish(), "code": code}


def follow(holder: ParentChannel, sinks: Sinks, seconds: float, tick: Callable[[], object] | None = None) -> Exit:
    """Pass each pipe's bytes to its sink until the program exits, or is ended after `seconds`.

    It is the exit that counts and not the end of the output, which a background child may hold open for ever.
    `tick` is called after each wait, and keeps the waits short.
    """
    deadline = time.monotonic() + seconds
    timed_out = False
    pipes = list(sinks)
    for fd in pipes:
        os.set_blocking(fd, False)
    while not holder.inbox and not holder.closed:
        if time.monotonic() >= deadline:
            if timed_out:
                break
            timed_out, deadline = True, time.monotonic() + ENDING_SECONDS + 1
            holder.send_end("timeout")
        left = deadline - time.monotonic()
        for fd in holder.wait(min(left, _TICK_SECONDS) if tick else left, *pipes):
            if drain(fd, sinks[fd], CHUNK_BYTES):
                pipes.remove(fd)
        if tick:
            tick()
    for fd in pipes:
        drain(fd, sinks[fd])
    if not holder.inbox:
        return {"status": None, "survivors": False, "why": "timeout" if timed_out else "holder"}
    outcome: Exit | Error = holder.inbox.pop(0)
    if "error" in outcome:
        raise Failure(outcome["error"])
    return outcome


def drain(fd: int, sink: Callable[[bytes], object], most: int = _PIPE_BYTES) -> bool:
    """Pass on what a pipe holds now, and say whether it has ended."""
    while most > 0:
        try:
            data = os.read(fd, CHUNK_BYTES)
        except BlockingIOError:
            break
        if not data:
            return True
        sink(data)
        most -= CHUNK_BYTES
    return False


def describe(status: int | None) -> Ending:
    """An exit status as `code`, or as the name of a `signal`."""
    if status is None or status >= 0:
        return {"code": status}
    import signal

    return {"signal": signal.Signals(-status).name if -status in list(signal.Signals) else str(-status)}
