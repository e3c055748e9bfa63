"""A seccomp filter for the few system calls that get round Landlock and the namespaces."""

from __future__ import annotations

import errno
import os

from casper_jail.cpython import libc
from casper_jail.paths import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Literal

    Calls = dict[str, int]
    Sockets = bool | Literal["streams"]

# For each machine, the numbers of its own calls and of its 32-bit programs'.
_ARCHITECTURES = {
    "x86_64": (
        {"audit": 0xC000003E, "mmap": 9, "ioctl": 16, "socket": 41, "socketpair": 53, "connect": 42, "accept": 43,
         "accept4": 288, "sendto": 44, "sendmsg": 46, "sendmmsg": 307, "add_key": 248, "request_key": 249,
         "keyctl": 250, "mount": 165, "umount2": 166, "pivot_root": 155, "seccomp": 317},
        {"audit": 0x40000003, "ioctl": 54, "socket": 359, "socketpair": 360, "connect": 362, "socketcall": 102,
         "accept4": 364, "sendto": 369, "sendmsg": 370, "sendmmsg": 345, "add_key": 286, "request_key": 287,
         "keyctl": 288, "mount": 21, "umount": 22, "umount2": 52, "pivot_root": 217, "seccomp": 354},
    ),
    "aarch64": (
        {"audit": 0xC00000B7, "mmap": 222, "ioctl": 29, "socket": 198, "socketpair": 199, "connect": 203, "accept": 202,
         "accept4": 242, "sendto": 206, "sendmsg": 211, "sendmmsg": 269, "add_key": 217, "request_key": 218,
         "keyctl": 219, "mount": 40, "umount2": 39, "pivot_root": 41, "seccomp": 277},
        {"audit": 0x40000028, "ioctl": 54, "socket": 281, "socketpair": 288, "connect": 283, "accept": 285,
         "accept4": 366, "sendto": 290, "sendmsg": 296, "sendmmsg": 374, "add_key": 309, "request_key": 310,
         "keyctl": 311, "mount": 21, "umount2": 52, "pivot_root": 218, "seccomp": 383},
    ),
}  # fmt: skip
NUMBERS, _NUMBERS_32 = _ARCHITECTURES.get(os.uname().machine, ({}, {}))  # empty on a machine that has no jail
_IO_URING = (425, 426, 427)  # which opens sockets without `socket`
_DENIED = ("add_key", "request_key", "keyctl", "mount", "umount", "umount2", "pivot_root")
_NEWER_MOUNT_CALLS = (428, 429, 430, 431, 432, 433, 442, 467)
_TYPING = (0x5412, 0x541C)  # TIOCSTI and TIOCLINUX, which type into the user's terminal
_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _DATAGRAM, _SEQPACKET, _TYPE_MASK, _TCP, _UDP = 1, 2, 5, 0xF, 6, 17
_FAST_OPEN = 0x20000000  # a flag by which sending connects
_X32 = 0x40000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # where each is in `seccomp_data`
_ALLOW, _NOTIFY, _DENY, _ABSENT = 0x7FFF0000, 0x7FC00000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
_PR_SET_SECCOMP, _MODE_FILTER, _SET_FILTER = 22, 2, 1
_NEW_LISTENER, _UNINTERRUPTED = 8, 32  # with the second, no signal restarts a call that is being answered


def program(ip: Sockets, unix: Sockets, accept: bool = True, udp: bool = False) -> list[bytes]:
    """The filter. `ip` and `unix` say which sockets may be made, and `accept` whether a server may take a client.

    With "streams", they are those that reach nobody but by `connect`, which something else must guard.
    It must guard `udp` too, if that is let in beside them.
    """
    families = [_NETLINK, *((_INET, _INET6) if ip is True else ()), *((_UNIX,) if unix is True else ())]
    kind = [_argument(1), step(_AND, _TYPE_MASK)]
    streams = [*kind, *_return_for((_STREAM, _SEQPACKET), _ALLOW), step(_RETURN, _DENY)]
    sockets = [_argument(0), *_return_for(families, _ALLOW)]
    if unix == "streams":
        sockets += _when(_UNIX, streams)
    if ip == "streams":
        usual = list(kind)
        for socket_type, protocol in [(_STREAM, _TCP), *([(_DATAGRAM, _UDP)] if udp else ())]:
            usual += _when(socket_type, [_argument(2), *_return_for((0, protocol), _ALLOW), step(_RETURN, _DENY)])
        usual.append(step(_RETURN, _DENY))
        sockets += _when(_INET, usual) + _when(_INET6, usual)
    checked = {
        "ioctl": [_argument(1), *_return_for(_TYPING, _DENY), step(_RETURN, _ALLOW)],
        "socket": [*sockets, step(_RETURN, _DENY)],
    }
    if unix is not True:  # one of a pair of datagram sockets can still send to any path
        checked["socketpair"] = streams
    if ip == "streams":  # a listener of the program's own could answer its `connect`, once ours has gone
        checked |= {"seccomp": _without(1, _NEW_LISTENER), "sendmsg": _without(2, _FAST_OPEN)}
        checked |= dict.fromkeys(("sendto", "sendmmsg"), _without(3, _FAST_OPEN))
    denied = _DENIED if accept else (*_DENIED, "accept", "accept4")

    def judge(calls: Calls) -> list[bytes]:
        return [
            step(_IF_AT_LEAST, _X32, 0, 1),
            step(_RETURN, _ABSENT),
            # `socketcall` keeps its arguments in memory, where no filter can look.
            *_return_for([*_IO_URING, *([calls["socketcall"]] if "socketcall" in calls else ())], _ABSENT),
            *_return_for([*(calls[name] for name in denied if name in calls), *_NEWER_MOUNT_CALLS], _DENY),
            *(each for name, steps in checked.items() for each in _when(calls[name], steps)),
        ]

    return _on_each_architecture(judge)


def supervise_connect() -> int | None:
    """Make each `connect` wait for an answer through the descriptor that is returned. None if the kernel gives none."""
    steps = _on_each_architecture(lambda calls: _return_for([calls["connect"]], _NOTIFY))
    try:
        return libc("syscall", NUMBERS["seccomp"], _SET_FILTER, _NEW_LISTENER | _UNINTERRUPTED, _loaded(steps))
    except OSError:  # as inside another sandbox that has one
        return None


def step(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    """One instruction of classic BPF."""
    return (code | skip_if_so << 16 | skip_if_not << 24 | value << 32).to_bytes(8, "little")


def install(steps: Sequence[bytes]) -> None:
    """Add a filter to this process, which must have given up new privileges."""
    libc("prctl", _PR_SET_SECCOMP, _MODE_FILTER, _loaded(steps), 0, 0)


def _loaded(steps: Sequence[bytes]) -> bytes:
    code = b"".join(steps)
    # The kernel wants the program's address, and Python tells none. So it is copied to a private, writable page.
    address = libc("syscall", NUMBERS["mmap"], None, len(code), 3, 0x22, -1, 0)
    libc("memcpy", address, code, len(code))
    return words(len(steps), address)


def _on_each_architecture(judge: Callable[[Calls], list[bytes]]) -> list[bytes]:
    """A filter that allows a call unless the steps from `judge`, which start with its number loaded, return."""
    steps = [step(_LOAD, _ARCHITECTURE)]
    for calls in (NUMBERS, _NUMBERS_32):
        steps += _when(calls["audit"], [step(_LOAD, _NUMBER), *judge(calls), step(_RETURN, _ALLOW)])
    return [*steps, step(_RETURN, _ABSENT)]


def _argument(number: int) -> bytes:
    return step(_LOAD, _ARGUMENTS + 8 * number)


def _without(argument: int, flag: int) -> list[bytes]:
    return [_argument(argument), step(_IF_ANY_BIT, flag, 0, 1), step(_RETURN, _DENY), step(_RETURN, _ALLOW)]


def _return_for(values: Sequence[int], result: int) -> list[bytes]:
    """Return `result` if what was loaded is one of `values`, and otherwise go on."""
    tests = [step(_IF_EQUAL, value, len(values) - number) for number, value in enumerate(values[:-1], 1)]
    return [*tests, step(_IF_EQUAL, values[-1], 0, 1), step(_RETURN, result)]


def _when(value: int, steps: list[bytes]) -> list[bytes]:
    """Take `steps` only if what was loaded is `value`."""
    return [step(_IF_EQUAL, value, 0, len(steps)), *steps]
