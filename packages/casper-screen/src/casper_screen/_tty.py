"""The person's terminal, borrowed and given back."""

import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

# The alternate screen, no cursor, no wrapping, and every mouse event in SGR form.
_TAKE = "\x1b[?1049h\x1b[m\x1b[2J\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1002h\x1b[?1003h\x1b[?1006h"
_GIVE_BACK = "\x1b[?2026l\x1b[?1006l\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[m\x1b[?7h\x1b[?1049l\x1b[?25h"
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class Signalled(BaseException):
    """Unwinds to where the terminal is restored. The signal is then raised again."""


class HungUp(Exception):
    """The terminal is gone."""


class Tty:
    def __init__(self, source: int, sink: int, resized: int) -> None:
        self._source, self._sink, self._resized = source, sink, resized
        self.reporting_releases = False

    def size(self) -> tuple[int, int]:
        try:
            cols, rows = os.get_terminal_size(self._sink)
        except OSError as error:
            raise HungUp from error
        return rows or 24, cols or 80

    def read(self, timeout: float | None) -> bytes:
        """Nothing, if the time ran out or the size changed."""
        ready = select.select([self._source, self._resized], [], [], timeout)[0]
        if self._resized in ready:
            os.read(self._resized, 256)
        if self._source not in ready:
            return b""
        with suppress(OSError):
            if data := os.read(self._source, 4096):
                return data
        raise HungUp

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        while data:
            try:
                data = data[os.write(self._sink, data) :]
            except BlockingIOError:
                select.select([], [self._sink], [])
            except OSError as error:
                raise HungUp from error

    def report_releases(self) -> None:
        """Turn on the kitty keyboard protocol, with every report that it has."""
        self.reporting_releases = True
        self.write("\x1b[>31u")


@contextmanager
def borrowed() -> Iterator[Tty]:
    """The terminal, raw and on its alternate screen."""
    with ExitStack() as held:
        source, sink = 0, 1
        if not (os.isatty(source) and os.isatty(sink)):
            source = sink = _controlling_terminal()
            held.callback(os.close, source)
        terminal = Tty(source, sink, held.enter_context(_signals()))
        before = termios.tcgetattr(source)
        try:
            tty.setraw(source, termios.TCSANOW)
            terminal.write(_TAKE)
            yield terminal
        finally:
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
            held.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
            with suppress(HungUp, termios.error):
                terminal.write("\x1b[<u" * terminal.reporting_releases + _GIVE_BACK)
                termios.tcsetattr(source, termios.TCSAFLUSH, before)  # unread mouse reports must not reach the shell


def _controlling_terminal() -> int:
    try:
        return os.open("/dev/tty", os.O_RDWR)
    except OSError as error:
        raise OSError("there is no terminal to draw on: run this in one (over ssh, with `ssh -t`)") from error


@contextmanager
def _signals() -> Iterator[int]:
    """Signals that would end us raise Signalled instead. Gives a descriptor that a resize makes readable."""

    def end(number: int, _: object) -> None:
        for other in caught:  # one is enough, and a second would cut the clean-up short
            signal.signal(other, lambda *_: None)
        raise Signalled(number)

    def wake(*_: object) -> None:
        with suppress(BlockingIOError):
            os.write(waker, b".")

    with ExitStack() as held:
        resized, waker = os.pipe()
        held.callback(os.close, resized)
        held.callback(os.close, waker)
        os.set_blocking(waker, False)
        if threading.current_thread() is threading.main_thread():
            caught = [number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
            for number, handler in (dict.fromkeys(caught, end) | {signal.SIGWINCH: wake}).items():
                held.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)
        yield resized
