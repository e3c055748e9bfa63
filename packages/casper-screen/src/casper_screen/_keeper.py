"""A script that stands between the host and the program, and ends the program's whole tree when the host lets go.

Being a process of its own, it still runs after the host is killed. Being a fresh one, it has no threads and can fork.

Its stdin is a socket to the host, which sends one marshalled request. It answers with two ints: first the program's pid
(the pty comes with it) or minus an errno, and later the exit status.
"""

import ctypes
import marshal
import os
import select
import signal
import socket
import sys
import termios
import time

_GRACE = 0.25  # seconds between HUP and KILL
_PATIENCE = 5.0  # seconds after which we leave what cannot be killed
_HOST_CHECK = 0.25  # seconds; a fork of the host can hold the socket open after the host has died
_PR_SET_CHILD_SUBREAPER = 36
_IUTF8 = 0x4000


class Keeper:
    def __init__(self) -> None:
        self.host = socket.socket(fileno=0)
        self.host_pid = os.getppid()
        self.program = 0
        self.signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        if sys.platform == "linux":  # orphans come to us, so none escapes by forking twice or by setsid
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def run(self) -> None:
        with self.host.makefile("rb") as request:
            library, argv, env, size = marshal.load(request)
        sys.path.append(library)
        try:
            self.start(argv, env, size)
            self.watch()
        finally:
            self.end_all()

    def start(self, argv: list[bytes], env: dict[bytes, bytes], size: tuple[int, int]) -> None:
        from ptyprocess import ptyprocess  # type: ignore[import-untyped]

        # Leave the lookup to execvpe, which follows the program's PATH, keeps argv[0] and tells why it failed.
        ptyprocess.which = lambda name: name
        try:
            child = ptyprocess.PtyProcess.spawn(argv, env=env, dimensions=size, preexec_fn=_prepare)
        except OSError as error:
            self.host.send(_pack(-(error.errno or 1)))
            return
        self.program = child.pid
        child.closed = True  # its own close() sleeps, and would end the program
        with child.fileobj:
            socket.send_fds(self.host, [_pack(child.pid)], [child.fd])
        os.chdir("/")

    def watch(self) -> None:
        """Until the host closes the socket or dies, or we are told to stop."""
        while os.getppid() == self.host_pid and self.reap():
            ready = select.select([self.host.fileno(), self.signals], [], [], _HOST_CHECK)[0]
            if self.host.fileno() in ready or (ready and set(os.read(self.signals, 256)) != {signal.SIGCHLD}):
                return

    def reap(self) -> bool:
        """Collect the dead. Returns whether any child is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            if pid == self.program:
                try:
                    self.host.send(_pack(os.waitstatus_to_exitcode(status)))
                    self.host.shutdown(socket.SHUT_WR)
                except OSError:
                    pass  # the host is gone

    def end_all(self) -> None:
        start = time.monotonic()
        if self.reap():
            self.signal_all(signal.SIGHUP, signal.SIGCONT)
        while self.reap() and (waited := time.monotonic() - start) < _PATIENCE:
            if waited > _GRACE:
                self.signal_all(signal.SIGKILL)
            if select.select([self.signals], [], [], 0.02)[0]:
                os.read(self.signals, 256)

    def signal_all(self, *numbers: int) -> None:
        for pid in _descendants() if sys.platform == "linux" else [-self.program]:
            for number in numbers:
                try:
                    os.kill(pid, number)
                except OSError:
                    pass  # gone already, or another user's


def _prepare() -> None:
    """In the child, before exec: undo what Python and the host ignore, and have backspace erase whole characters."""
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    attributes = termios.tcgetattr(0)
    attributes[0] |= _IUTF8
    termios.tcsetattr(0, termios.TCSANOW, attributes)


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parent = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def _pack(number: int) -> bytes:
    return number.to_bytes(4, signed=True)


if __name__ == "__main__":
    Keeper().run()
