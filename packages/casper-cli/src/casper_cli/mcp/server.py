"""The loop that joins stdin, the session, the workers and stdout."""

from __future__ import annotations

import os
import select
import time

from casper_cli.door import MAX_REQUEST_BYTES
from casper_cli.mcp.lines import Lines
from casper_cli.mcp.outbox import Outbox
from casper_cli.mcp.pool import Pool
from casper_cli.mcp.session import Session
from casper_cli.mcp.worker import ENDING_SIGNALS
from casper_core.process import ledger
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_cli.mcp.rpc import Message
    from casper_cli.mcp.session import Job
    from casper_cli.mcp.tools import Tools

_TICK_SECONDS = 0.5
# After the end of stdin, quick calls are still answered, so that requests can simply be piped in.
_GRACE_SECONDS = 1
_PARTING_SECONDS = 1
# While the client does not read, first no more calls start. Its cancellations are heard for much longer.
_UNSENT_TO_PAUSE_CALLS = 1 << 20
_UNSENT_TO_PAUSE_INPUT = 32 << 20


class Server:
    """The MCP server's event loop. It runs no tool itself: each call goes to a worker."""

    def __init__(self, out: int, tools: Tools) -> None:
        self._tools = tools
        self._lines = Lines(MAX_REQUEST_BYTES)
        self._outbox = Outbox(out)
        self._pool = Pool(tools, self._finish)
        self._session = Session(self._outbox.send, self._pool.add, self._pool.remove, tools.instructions())
        self._next_tick = time.monotonic() + _TICK_SECONDS
        self._deadline: float | None = None  # set by the end of stdin
        self._signals = _signals_as_bytes()

    def serve(self) -> None:
        """Until the client leaves or a signal comes. Then end everything that was started for it."""
        try:
            while self._turn():
                pass
        finally:
            self._session.close()
            self._pool.drop_spare()
            self._outbox.flush()
            self._bury_workers()
            ledger.dismiss(self._tools.caller)
            self._outbox.flush(_PARTING_SECONDS)

    def _turn(self) -> bool:
        """Wait for something to happen and deal with it. False when it is time to end."""
        pool, outbox = self._pool, self._outbox
        if pool.spare_is_due and not (pool.waiting or outbox.unsent or self._deadline):  # so that it delays nothing
            pool.make_spare()
            self._notice_edits()  # the first look after a fork takes twice as long, so a call is spared it
        ready = self._wait()
        if self._signals in ready or ready.get(outbox.fd, 0) & (select.POLLERR | select.POLLHUP):
            return False
        if self._deadline and any(worker.changing is None for worker in pool.running.values()):
            self._deadline = time.monotonic() + _GRACE_SECONDS  # loading the Lua, which has its own limit, is free
        for fd in ready.keys() & pool.workers.keys():
            pool.hear(pool.workers[fd])
        if 0 in ready:
            self._read()
        if time.monotonic() >= self._next_tick:
            self._tick()
        outbox.flush()
        if pool.waiting and len(outbox.unsent) < _UNSENT_TO_PAUSE_CALLS:
            self._notice_edits()
            pool.start_waiting()
        if self._deadline is None:
            return not outbox.closed
        return not outbox.closed and bool(pool.running or pool.waiting) and time.monotonic() < self._deadline

    def _wait(self) -> dict[int, int]:
        unsent = len(self._outbox.unsent)
        poll = select.poll()
        poll.register(self._outbox.fd, select.POLLOUT if unsent else 0)
        for fd in (self._signals, *self._pool.workers):
            poll.register(fd, select.POLLIN)
        if self._deadline is None:
            poll.register(0, select.POLLRDHUP | (select.POLLIN if unsent < _UNSENT_TO_PAUSE_INPUT else 0))
        until = min(self._next_tick, self._deadline or self._next_tick)
        return dict(poll.poll(max(until - time.monotonic(), 0) * 1000))

    def _read(self) -> None:
        try:
            data = os.read(0, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        for line in self._lines.feed(data or b"\n"):
            self._session.receive(line)
        if not data:
            self._deadline = time.monotonic() + _GRACE_SECONDS

    def _finish(self, job: Job, outcome: Message) -> None:
        self._session.finish(job, outcome)
        if self._deadline is not None:
            self._deadline = time.monotonic() + _GRACE_SECONDS

    def _tick(self) -> None:
        self._next_tick = time.monotonic() + _TICK_SECONDS
        self._pool.end_overdue()
        if len(self._outbox.unsent) < _UNSENT_TO_PAUSE_CALLS:
            self._notice_edits()
            for job in self._pool.running:
                self._session.report_progress(job)

    def _notice_edits(self) -> None:
        if self._tools.changed():
            self._pool.drop_spare()
            self._session.tools_changed()

    def _bury_workers(self) -> None:
        """Wait for them to end, so that no change is cut short and none starts a job after the caller's have ended."""
        for worker in list(self._pool.workers.values()):
            ending = select.poll()
            ending.register(worker.incoming, select.POLLIN)
            while not worker.closed:
                if ending.poll(_TICK_SECONDS * 1000):
                    self._pool.hear(worker)
                elif time.monotonic() > (worker.kill_at or 0):
                    worker.kill()
                    break


def _signals_as_bytes() -> int:
    """A descriptor that becomes readable when the server is told to end."""
    readable, writable = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writable)
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda number, frame: None)
    return readable
