"""A process that stands between the host and the program, and ends the program's whole tree when the host lets go.

Being a process of its own, it still runs after the host is killed. Being a fresh one, it has no threads and can fork.

Its stdin is a socket to the host, which sends one marshalled request. It answers with two ints: first the program's
pid, which comes with the pty, or minus an errno; and later the exit status.

Every spawn pays for its start, so it does without `socket`, `ctypes` and `shutil`, which would add half as much again.
"""

import _socket
import errno
import marshal
import os
import select
import signal
import sys
import termios
import time
from types import SimpleNamespace

_HOST = 0
_IUTF8 = 0x4000  # backspace erases whole characters
_HANG_UP = 0.03  # seconds in which closing the pty ends most programs, and saves looking for them
_GRACE = 0.25  # seconds between HUP and KILL
_PATIENCE = 5.0  # seconds after which we leave what cannot be killed
_HOST_CHECK = 0.25  # seconds; a fork of the host can hold the socket open after the host has died
_PR_SET_CHILD_SUBREAPER = 36
_STOP = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


class Keeper:
    def __init__(self) -> None:
        self.host_pid = os.getppid()
        self.program = 0
        self.signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        # What Python or the host ignores gets a handler too, since the program would inherit the ignoring.
        ignored = [number for number in signal.valid_signals() if signal.getsignal(number) == signal.SIG_IGN]
        for number in (signal.SIGCHLD, *_STOP, *ignored):
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        if sys.platform == "linux":
            adopt_orphans()

    def start(self, argv: list[bytes], env: dict[bytes, bytes], size: tuple[int, int]) -> None:
        # ptyprocess wants only which() of shutil. That reads our PATH, changes argv[0] and calls every failure "not
        # found", so this one leaves the search to exec.
        sys.modules["shutil"] = SimpleNamespace(which=lambda command: command)  # type: ignore[assignment]
        from ptyprocess import PtyProcess  # type: ignore[import-untyped]

        try:
            process = PtyProcess.spawn(argv, env=env, dimensions=size, preexec_fn=_set_utf8)
        except OSError as error:
            _tell(-(error.errno or errno.ENOSPC))  # it has no number when the ptys have run out
            return
        self.program = process.pid
        process.closed = True  # or it would end the program when it is collected
        os.chdir("/")
        pty = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, process.fd.to_bytes(4, sys.byteorder)
        with process.fileobj:  # only the host may hold it open, so that its closing hangs up
            _socket.socket(fileno=os.dup(_HOST)).sendmsg([self.program.to_bytes(4)], [pty])

    def watch(self) -> None:
        """Until the host closes the socket or dies, or we are told to stop."""
        while os.getppid() == self.host_pid and self.reap():
            ready = select.select([_HOST, self.signals], [], [], _HOST_CHECK)[0]
            if _HOST in ready or (ready and _STOP.intersection(os.read(self.signals, 256))):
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
                _tell(os.waitstatus_to_exitcode(status))
                _tell(0)  # never read, so that the host's end stays readable

    def end_all(self) -> None:
        if self.outlasts(_HANG_UP):
            self.signal_all(signal.SIGHUP, signal.SIGCONT)
            deadline, pause = time.monotonic() + _PATIENCE, _GRACE
            while self.outlasts(pause) and time.monotonic() < deadline:
                self.signal_all(signal.SIGKILL)
                pause = 0.02

    def outlasts(self, seconds: float) -> bool:
        """Wait that long for the last child to end. Returns whether any is left."""
        deadline = time.monotonic() + seconds
        while self.reap():
            if (left := deadline - time.monotonic()) <= 0:
                return True
            if select.select([self.signals], [], [], left)[0]:
                os.read(self.signals, 256)
        return False

    def signal_all(self, *numbers: int) -> None:
        for pid in _descendants() if sys.platform == "linux" else [-self.program]:
            for number in numbers:
                try:
                    os.kill(pid, number)
                except OSError:
                    pass  # gone already, or another user's


def adopt_orphans() -> None:
    """Have them come to us, so that none escapes by forking twice or by setsid."""
    try:
        c = __import__("_ctypes")
        prctl = type("Function", (c.CFuncPtr,), {"_flags_": c.FUNCFLAG_CDECL})(c.dlsym(c.dlopen(None), "prctl"))
    except (AttributeError, TypeError):
        import ctypes

        prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _set_utf8() -> None:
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


def _tell(number: int) -> None:
    try:
        os.write(_HOST, number.to_bytes(4, signed=True))
    except OSError:
        pass  # the host is gone


def main() -> None:
    keeper = Keeper()
    try:
        keeper.start(*marshal.loads(marshal.load(sys.stdin.buffer)))
        keeper.watch()
    finally:
        keeper.end_all()
    os._exit(0)  # the host is waiting, and tidying the interpreter is slow
