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

import ptyprocess  # type: ignore[import-untyped]

# Imported and not run as a script, so that it is compiled only once. It skips `site`, so it is told where to look.
_KEEPER = ["-I", "-S", "-c", "import sys; sys.path += sys.argv[1:]; import _keeper; _keeper.main()"]
_KEEPER += [os.path.dirname(__file__), os.path.dirname(ptyprocess.__path__[0])]


class Child:
    def __init__(self, argv: list[str], cwd: str | None, env: dict[bytes, bytes], rows: int, cols: int) -> None:
        self.status: int | None = None
        self.unsent = bytearray()
        self.hung_up = False
        self._owner = os.getpid()
        self._keeper: subprocess.Popen[bytes] | None = None
        with ExitStack() as held:
            with ExitStack() as lent:
                self._link, theirs = socket.socketpair()
                held.enter_context(self._link).setblocking(True)  # whatever socket.setdefaulttimeout() says
                lent.enter_context(theirs).setblocking(True)
                held.callback(self._let_go)
                self._keeper = subprocess.Popen(
                    [sys.executable, *_KEEPER],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=cwd,
                    start_new_session=True,
                )
            self.pid, self._pty = self._start(argv, env, (rows, cols))
            held.callback(os.close, self._pty)  # before letting go: this is the first HUP
            os.set_inheritable(self._pty, False)
            os.set_blocking(self._pty, False)
            self.selector = held.enter_context(selectors.DefaultSelector())
            self.selector.register(self._pty, selectors.EVENT_READ)
            self.selector.register(self._link, selectors.EVENT_READ)
            self._held = held.pop_all()

    def _start(self, argv: list[str], env: dict[bytes, bytes], size: tuple[int, int]) -> tuple[int, int]:
        """The program's pid, and the pty."""
        request = marshal.dumps(([os.fsencode(word) for word in argv], env, size))
        answer = b""
        with suppress(ConnectionError):
            self._link.sendall(marshal.dumps(request))  # as one string, which is one read
            # socket.recv_fds() drops this flag, without which another thread's child could inherit the pty.
            answer, passed, _, _ = self._link.recvmsg(4, socket.CMSG_LEN(4), getattr(socket, "MSG_CMSG_CLOEXEC", 0))
        if not answer:
            raise OSError(f"could not start {argv[0]!r}: its keeper did not run. Is {sys.executable} a Python?")
        number = int.from_bytes(answer, signed=True)
        if number < 0 or not passed:
            why = -number if number < 0 else errno.EMFILE
            raise OSError(why, os.strerror(why), argv[0])
        return number, int.from_bytes(passed[0][2], sys.byteorder)

    def read(self, most: int) -> bytes:
        """What has been written so far, which a pty gives 4 KB at a time."""
        data = b""
        while len(data) < most and not self.hung_up:
            try:
                piece = os.read(self._pty, most - len(data))
            except BlockingIOError:
                break
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                piece = b""
            if not piece:
                self.hung_up = True
                self.selector.unregister(self._pty)
            data += piece
        return data

    def write(self, data: bytes = b"") -> None:
        """Send what the pty will take now, and keep the rest for the next call."""
        self.unsent += data
        if self.hung_up:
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

    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self._pty)[3] & termios.ECHO)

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
