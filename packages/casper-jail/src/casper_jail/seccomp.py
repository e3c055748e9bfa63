"""A seccomp filter for the few system calls that get round Landlock and the namespaces."""

from __future__ import annotations

import errno
import os

from casper_jail.cpython import libc
from casper_jail.paths import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_ARCHITECTURES = {
    "x86_64": {"audit": 0xC000003E, "mmap": 9, "ioctl": 16, "socket": 41, "socketpair": 53, "add_key": 248,
               "request_key": 249, "keyctl": 250, "mount": 165, "umount2": 166, "pivot_root": 155},
    "aarch64": {"audit": 0xC00000B7, "mmap": 222, "ioctl": 29, "socket": 198, "socketpair": 199, "add_key": 217,
                "request_key": 218, "keyctl": 219, "mount": 40, "umount2": 39, "pivot_root": 41},
}  # fmt: skip
NUMBERS = _ARCHITECTURES.get(os.uname().machine, {})  # empty on a machine that has no jail
_ABSENT = (425, 426, 427)  # io_uring, which opens sockets without `socket`
_DENIED = ("add_key", "request_key", "keyctl", "mount", "umount2", "pivot_root")
_NEWER_MOUNT_CALLS = (428, 429, 430, 431, 432, 433, 442, 467)
_TYPING = (0x5412, 0x541C)  # TIOCSTI and TIOCLINUX, which type into the user's terminal
_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _SEQPACKET, _TYPE_MASK = 1, 5, 0xF
_X32 = 0x40000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24  # where each is in `seccomp_data`
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2


def program(ip: bool, unix: bool) -> list[bytes]:
    """The filter. `ip` and `unix` say which sockets may be made."""
    denied, absent = _FAIL | errno.EPERM, _FAIL | errno.ENOSYS
    families = [_NETLINK, *((_INET, _INET6) if ip else ()), *((_UNIX,) if unix else ())]
    steps = [
        step(_LOAD, _ARCHITECTURE),
        step(_IF_EQUAL, NUMBERS["audit"], 1),
        step(_RETURN, absent),
        step(_LOAD, _NUMBER),
        step(_IF_AT_LEAST, _X32, 0, 1),
        step(_RETURN, absent),
        *_return_for(_ABSENT, absent),
        *_return_for([*(NUMBERS[name] for name in _DENIED), *_NEWER_MOUNT_CALLS], denied),
        *_in_call("ioctl", [step(_LOAD, _SECOND_ARGUMENT), *_return_for(_TYPING, denied)], _ALLOW),
        *_in_call("socket", [step(_LOAD, _FIRST_ARGUMENT), *_return_for(families, _ALLOW)], denied),
    ]
    if not unix:  # one of a pair of datagram sockets can still send to any path
        kind = [step(_LOAD, _SECOND_ARGUMENT), step(_AND, _TYPE_MASK)]
        steps += _in_call("socketpair", [*kind, *_return_for((_STREAM, _SEQPACKET), _ALLOW)], denied)
    return [*steps, step(_RETURN, _ALLOW)]


def step(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    """One instruction of classic BPF."""
    return (code | skip_if_so << 16 | skip_if_not << 24 | value << 32).to_bytes(8, "little")


def install(steps: Sequence[bytes]) -> None:
    """Add a filter to this process, which must have given up new privileges."""
    code = b"".join(steps)
    # The kernel wants the program's address, and Python tells none. So it is copied to a private, writable page.
    address = libc("syscall", NUMBERS["mmap"], None, len(code), 3, 0x22, -1, 0)
    libc("memcpy", address, code, len(code))
    libc("prctl", _PR_SET_SECCOMP, _MODE_FILTER, words(len(steps), address), 0, 0)


def _return_for(values: Sequence[int], result: int) -> list[bytes]:
    """Return `result` if what was loaded is one of `values`, and otherwise go on."""
    tests = [step(_IF_EQUAL, value, len(values) - number) for number, value in enumerate(values[:-1], 1)]
    return [*tests, step(_IF_EQUAL, values[-1], 0, 1), step(_RETURN, result)]


def _in_call(name: str, steps: list[bytes], otherwise: int) -> list[bytes]:
    return [step(_IF_EQUAL, NUMBERS[name], 0, len(steps) + 1), *steps, step(_RETURN, otherwise)]
