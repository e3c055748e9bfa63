"""A program on a pty, as the host holds it: descriptors and bytes. Nothing here waits for the program."""

import errno
import fcntl
import marshal
import os
import selectors
import signal
import socket
import struct
import subprocess
import sys
import termios
from contextlib import ExitStack, suppress
from importlib.util import find_spec

_KEEPER = os.path.join(os.path.dirname(__file__), "_keeper.py")


class Child:
    def __init__(self, argv: list[str], cwd: str | None, env: dict[str, str], rows: int, cols: int) -> None:
        self.status: int | None = None
        self.unsent = bytearray()
        self._hung_up = False
        self._owner = os.getpid()
        with ExitStack() as held:
            self._link, theirs = socket.socketpair()
            held.enter_context(self._link)
            with theirs:
                self._keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", _KEEPER],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=cwd,
                    start_new_session=True,
                )
            held.callback(self._let_go)
            self.pid, self._pty = self._start(argv, env, rows, cols)
            held.callback(os.close, self._pty)
            os.set_inheritable(self._pty, False)
            os.set_blocking(self._pty, False)
            self.selector = held.enter_context(selectors.DefaultSelector())
            self.selector.register(self._pty, selectors.EVENT_READ)
            self.selector.register(self._link, selectors.EVENT_READ)
            self._held = held.pop_all()

    def _start(self, argv: list[str], env: dict[str, str], rows: int, cols: int) -> tuple[int, int]:
        # The keeper skips `site` to start quickly, so it is told where ptyprocess is.
        spec = find_spec("ptyprocess")
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError("spawn() needs ptyprocess: install it with `pip install ptyprocess`")
        library = os.path.dirname(os.path.dirname(spec.origin))
        words = [os.fsencode(word) for word in argv]
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        self._link.sendall(marshal.dumps((library, words, variables, (rows, cols))))
        answer, descriptors, _, _ = socket.recv_fds(self._link, 4, 1)
        number = int.from_bytes(answer, signed=True)
        if number < 0:
            raise OSError(-number, os.strerror(-number), argv[0])
        if not descriptors:
            raise OSError(f"could not start {argv[0]!r}: no pty came back from {sys.executable} {_KEEPER}")
        return number, descriptors[0]

    def read(self, most: int) -> bytes:
        """What has been written so far, which a pty gives 4 KB at a time."""
        data = b""
        while len(data) < most and not self._hung_up:
            try:
                piece = os.read(self._pty, most - len(data))
            except BlockingIOError:
                break
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                piece = b""
            if not piece:
                self._hung_up = True
                self.selector.unregister(self._pty)
            data += piece
        return data

    def write(self, data: bytes = b"") -> None:
        """Send what the pty will take now, and keep the rest for the next call."""
        self.unsent += data
        if self._hung_up:
            self.unsent.clear()
            return
        try:
            while self.unsent:
                del self.unsent[: os.write(self._pty, self.unsent)]
        except BlockingIOError:
            pass
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            self.unsent.clear()
        self.selector.modify(self._pty, selectors.EVENT_READ | (selectors.EVENT_WRITE if self.unsent else 0))

    def resize(self, rows: int, cols: int) -> None:
        fcntl.ioctl(self._pty, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, 0, 0))

    def poll(self) -> int | None:
        if self.status is None:
            with suppress(BlockingIOError):
                answer = self._link.recv(4, socket.MSG_DONTWAIT)
                # No answer means that the keeper itself was killed.
                self.status = int.from_bytes(answer, signed=True) if answer else -signal.SIGKILL
        return self.status

    def close(self) -> None:
        """Returns once the whole tree is gone. A fork of the host leaves it alone."""
        if os.getpid() == self._owner:
            self._held.close()

    def _let_go(self) -> None:
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_WR)
        self._keeper.wait()
        with suppress(ConnectionError):
            self.poll()
