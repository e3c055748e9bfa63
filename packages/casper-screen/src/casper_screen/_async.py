"""A running program and its terminal, with waits for asyncio."""

import asyncio
import re
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from time import monotonic

from . import _matching as matching
from . import _waits as waits
from ._connection import COLORTERM, TERM, Argv, Connection, FilePath
from ._describe import Mask
from ._locate import Location, Wanted
from ._session import Encode, Session
from ._terminal import SCROLLBACK
from ._transcript import TranscribedTerminal
from ._waits import TIMEOUT, Clickable, Expectable, Expected, Predicate, Steps, T


@asynccontextmanager
async def aspawn(
    argv: Argv,
    *,
    rows: int = 24,
    cols: int = 80,
    cwd: FilePath | None = None,
    env: Mapping[str, str] | None = None,
    scrollback: int = SCROLLBACK,
    record: FilePath | None = None,
    term: str = TERM,
    colorterm: str = COLORTERM,
    reflow: bool = False,
) -> AsyncIterator["AsyncProgram"]:
    """spawn() for `async with`. However the block is left, the program and all that it started are ended."""
    terminal = TranscribedTerminal(rows, cols, scrollback, reflow=reflow)
    program = AsyncProgram(Connection(argv, terminal, cwd, env, record, term, colorterm))
    try:
        yield program
    finally:
        await program.close()


class AsyncProgram(Session):
    """Made by aspawn(). The event loop keeps reading. The waits are Program's, and a cancelled one loses nothing."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._held_back: deque[Encode] = deque()  # input that follows Esc
        self._closing: asyncio.Future[object] | None = None
        self._loop.add_reader(connection.child.selector.fileno(), self._on_readable)

    async def close(self) -> None:
        """End the program and all that it started. That goes on if this is cancelled."""
        try:
            self._pump()
        finally:
            if self._closing is None:
                self._loop.remove_reader(self._connection.child.selector.fileno())
                self._connection.closed = True
                self._held_back.clear()
                self._closing = self._loop.run_in_executor(None, self._release)
            await asyncio.shield(self._closing)

    def send(self, data: bytes) -> None:
        if self._held_back:
            copied = bytes(memoryview(data))
            self._input(lambda: copied)
        else:
            super().send(data)

    async def expect(self, what: Expectable, timeout: float | None = TIMEOUT) -> Expected:
        return await self._run(waits.expect(self._connection, what, timeout))

    async def wait_for(
        self, what: Wanted, timeout: float | None = TIMEOUT, *, scrollback: bool = False
    ) -> re.Match[str]:
        return await self._run(waits.wait_for(self._connection, what, timeout, scrollback))

    async def wait_gone(self, what: Wanted, timeout: float | None = TIMEOUT) -> None:
        await self._run(waits.wait_gone(self._connection, what, timeout))

    async def wait_style(self, what: Wanted, timeout: float | None = TIMEOUT, **style: object) -> Location:
        return await self._run(matching.wait_style(self._connection, what, timeout, style))

    async def match_snapshot(self, snapshot: object, mask: Mask = (), timeout: float | None = TIMEOUT) -> None:
        __tracebackhide__ = True
        await self._run(matching.match_snapshot(self._connection, snapshot, mask, timeout))

    async def wait_no_echo(self, timeout: float | None = TIMEOUT) -> None:
        await self._run(waits.wait_no_echo(self._connection, timeout))

    async def wait_until(self, predicate: Predicate[T], timeout: float | None = TIMEOUT) -> T:
        return await self._run(waits.wait_until(self._connection, predicate, timeout))

    async def wait_quiet(self, seconds: float = 0.2, timeout: float | None = TIMEOUT) -> None:
        await self._run(waits.wait_quiet(self._connection, seconds, timeout))

    async def wait(self, timeout: float | None = TIMEOUT) -> int:
        return await self._run(waits.wait_exit(self._connection, timeout))

    async def click_on(self, what: Clickable, button: str = "left", *, timeout: float | None = TIMEOUT) -> Location:
        place = await self._run(waits.wait_clickable(self._connection, what, button, timeout))
        self.click(place.row, place.col, button)
        return place

    async def _run(self, steps: Steps[T]) -> T:
        __tracebackhide__ = True  # for pytest
        while True:
            self._pump()
            try:
                pause = next(steps)
            except StopIteration as done:
                result: T = done.value
                return result
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._changed.wait()

    def _on_readable(self) -> None:
        self._pump()
        if self.status is not None:  # it stays readable for good
            self._loop.remove_reader(self._connection.child.selector.fileno())
            self._wake()

    def _pump(self) -> None:
        if self._connection.pump():
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _send_in_turn(self, encode: Encode) -> None:
        self._held_back.append(encode)
        if len(self._held_back) == 1:
            self._send_due()

    def _send_due(self) -> None:
        while self._held_back and (left := self._next_input_at - monotonic()) <= 0:
            self._send_now(self._held_back.popleft())
        if self._held_back:
            self._loop.call_later(left, self._send_due)
