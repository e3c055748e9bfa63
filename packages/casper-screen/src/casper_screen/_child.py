"""A program on a pty, as the host holds it: descriptors and bytes. Nothing here waits for the program."""

import errno
import marshal
import os
import selectors
import signal
import socket
import subprocess
import sys
import termios
from contextlib import ExitStack, suppress

# Imported and not run as a script, so that it is compiled only once.
_KEEPER = ["-I", "-S", "-c", "import sys; sys.path.append(sys.argv[1]); import _keeper; _keeper.main()"]
_IUTF8 = 0x4000  # backspace erases whole characters


class Child:
    def __init__(self, argv: list[str], cwd: str | None, env: dict[bytes, bytes], rows: int, cols: int) -> None:
        self.status: int | None = None
        self.unsent = bytearray()
        self._hung_up = False
        self._owner = os.getpid()
        self._keeper: subprocess.Popen[bytes] | None = None
        with ExitStack() as held:
            with ExitStack() as lent:
                self._link, theirs = socket.socketpair()
                held.enter_context(self._link).setblocking(True)  # whatever socket.setdefaulttimeout() says
                lent.enter_context(theirs).setblocking(True)
                held.callback(self._let_go)
                self._pty, far_end = os.openpty()
                held.callback(os.close, self._pty)  # before letting go: this is the first HUP
                lent.callback(os.close, far_end)
                attributes = termios.tcgetattr(far_end)
                attributes[0] |= _IUTF8
                termios.tcsetattr(far_end, termios.TCSANOW, attributes)
                self.resize(rows, cols)
                self._keeper = subprocess.Popen(
                    [sys.executable, *_KEEPER, os.path.dirname(__file__)],
                    stdin=theirs.fileno(),
                    stdout=far_end,
                    stderr=subprocess.DEVNULL,
                    cwd=cwd,
                    start_new_session=True,
                )
            self.pid = self._start(argv, env)
            os.set_blocking(self._pty, False)
            self.selector = held.enter_context(selectors.DefaultSelector())
            self.selector.register(self._pty, selectors.EVENT_READ)
            self.selector.register(self._link, selectors.EVENT_READ)
            self._held = held.pop_all()

    def _start(self, argv: list[str], env: dict[bytes, bytes]) -> int:
        words = [os.fsencode(word) for word in argv]
        directories = [b""] if b"/" in words[0] else env.get(b"PATH", os.defpath.encode()).split(b":")
        paths = [os.path.join(directory, words[0]) for directory in directories]
        answer = b""
        with suppress(ConnectionError):
            self._link.sendall(marshal.dumps(marshal.dumps((paths, words, env))))  # as one string, which is one read
            answer = self._link.recv(4)
        if not answer:
            raise OSError(f"could not start {argv[0]!r}: its keeper did not run. Is {sys.executable} a Python?")
        number = int.from_bytes(answer, signed=True)
        if number < 0:
            raise OSError(-number, os.strerror(-number), argv[0])
        return number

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
        termios.tcsetwinsize(self._pty, (rows, cols))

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
        if self._keeper:
            self._keeper.wait()
        with suppress(ConnectionError):
            self.poll()
