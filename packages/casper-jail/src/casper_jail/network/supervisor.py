"""The basic level's stand-in for a namespace: seccomp stops each `connect`, and this answers it.

A call that was checked and then let through would lose to a thread that changes the address meanwhile. So the kernel
is told to refuse every TCP connection, and those that are allowed are made here, on the program's behalf.
"""

from __future__ import annotations

import _socket
import errno
import fcntl
import os
import select

from casper_jail.cpython import libc
from casper_jail.network.hosts import from_bytes
from casper_jail.paths import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_jail.network.events import Events

_RECEIVE, _SEND, _IS_VALID, _ADD_FD = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_CONTINUE = _AT_THAT_NUMBER = 1
_PIDFD_OPEN, _PIDFD_GETFD = 434, 438
_ADDRESS_BYTES = {_socket.AF_INET: (4, 8), _socket.AF_INET6: (8, 24)}


class Supervisor:
    """`check` raises an OSError unless an address and port may be reached.

    A Unix socket may be if its real path `is_writable`. Where that is None, Landlock sees to it.
    """

    def __init__(
        self,
        listener: int,
        events: Events,
        check: Callable[[str, int], object],
        is_writable: Callable[[str], bool] | None,
    ) -> None:
        self._listener, self._events, self._check, self._is_writable = listener, events, check, is_writable
        events.watch(listener, self._receive)

    def _receive(self) -> None:
        poll = select.poll()
        poll.register(self._listener, select.POLLIN)
        if any(event & select.POLLHUP for _, event in poll.poll(0)):  # the last of its programs has ended
            self._events.forget(self._listener)
            return
        notice = bytearray(80)
        fcntl.ioctl(self._listener, _RECEIVE, notice)
        call = _Call(self._listener, notice)
        try:
            self._events.beside(lambda: self._answer(call))
        except RuntimeError:  # no thread is to be had
            call.answer(errno.EAGAIN)

    def _answer(self, call: _Call) -> None:
        code, flags = errno.EACCES, 0
        try:
            address = call.address()
            family = int.from_bytes(address[:2], "little")
            if family in _ADDRESS_BYTES and call.is_tcp():
                start, end = _ADDRESS_BYTES[family]
                self._check(from_bytes(address.ljust(end, b"\0")[start:end]), int.from_bytes(address[2:4]))
                call.connect(family, address)
            elif not self._is_writable:
                flags = _CONTINUE
            elif family == _socket.AF_UNIX:
                self._connect_to_path(call, os.fsdecode(address[2:].partition(b"\0")[0]), self._is_writable)
            else:
                return
            code = 0
        except OSError as error:
            code = error.errno or code
        finally:
            call.answer(code, flags)

    def _connect_to_path(self, call: _Call, path: str, is_writable: Callable[[str], bool]) -> None:
        if not path:  # an abstract socket
            raise PermissionError
        found = os.open(os.path.join(f"/proc/{call.thread}/cwd", path), os.O_PATH)
        try:
            if not is_writable(os.readlink(held := f"/proc/self/fd/{found}")):
                raise PermissionError
            call.connect(_socket.AF_UNIX, _socket.AF_UNIX.to_bytes(2, "little") + held.encode())
        finally:
            os.close(found)


class _Call:
    """One `connect` that waits for its answer."""

    def __init__(self, listener: int, notice: bytearray) -> None:
        self._listener = listener
        self._id, thread, _, _, fd, self._pointer, length, *_ = memoryview(notice).cast("Q")
        self.thread, self._fd, self._length = thread & 0xFFFFFFFF, fd & 0xFFFFFFFF, min(length & 0xFFFFFFFF, 128)

    def address(self) -> bytes:
        """Empty if the program hides its memory."""
        try:
            memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        except PermissionError:
            return b""
        try:
            return os.pread(memory, self._length, self._pointer & (1 << 56) - 1)  # arm64 may tag a pointer
        finally:
            os.close(memory)

    def is_tcp(self) -> bool:
        return os.getxattr(f"/proc/{self.thread}/fd/{self._fd}", "system.sockprotoname").startswith(b"TCP")

    def connect(self, family: int, address: bytes) -> None:
        try:
            own = self._take()
        except PermissionError:
            return self._replace(family, address)
        try:
            fcntl.ioctl(self._listener, _IS_VALID, words(self._id))  # so the thread's id was still its own
            libc("connect", own, address, len(address))
        finally:
            os.close(own)
        return None

    def answer(self, code: int, flags: int = 0) -> None:
        fcntl.ioctl(self._listener, _SEND, words(self._id, 0, -code % (1 << 32) | flags << 32))

    def _take(self) -> int:
        process = libc("syscall", _PIDFD_OPEN, int(self._field("status", b"Tgid")), 0)
        try:
            return libc("syscall", _PIDFD_GETFD, process, self._fd, 0)
        finally:
            os.close(process)

    def _replace(self, family: int, address: bytes) -> None:
        """Docker forbids taking a program's socket. So a connected one is put in its place, without its options."""
        flags = int(self._field(f"fdinfo/{self._fd}", b"flags"), 8)
        fresh = _socket.socket(family)
        try:
            if family != _socket.AF_UNIX:
                fresh.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            libc("connect", fresh.fileno(), address, len(address))
            fresh.setblocking(not flags & os.O_NONBLOCK)
            added = words(self._id, _AT_THAT_NUMBER | fresh.fileno() << 32, self._fd | (flags & os.O_CLOEXEC) << 32)
            fcntl.ioctl(self._listener, _ADD_FD, added)
        finally:
            fresh.close()

    def _field(self, file: str, name: bytes) -> bytes:
        with open(f"/proc/{self.thread}/{file}", "rb") as lines:
            return next(line for line in lines if line.startswith(name + b":")).split()[1]
