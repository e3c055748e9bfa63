"""File tools where the kernel has no jail to offer: Python's audit hook lets them read the project, and no more.

It checks a path and then lets it be opened, which is sound only because no command runs that could swap a link.
"""

from __future__ import annotations

import errno
import os
import sys

from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_jail.policy import Policy

_READING = ("open", "os.listdir", "os.scandir")
_CHANGING = (
    "os.mkdir", "os.rmdir", "os.rename", "os.remove", "os.link", "os.symlink", "os.truncate", "os.chmod", "os.chown",
    "os.utime", "os.setxattr", "os.removexattr", "os.exec", "os.posix_spawn", "os.system", "subprocess.Popen",
)  # fmt: skip
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def restrict(policy: Policy) -> None:
    roots = [] if beneath(policy.home, [policy.root]) else [policy.root]
    allowed = [os.path.realpath(path) for path in (*roots, *policy.own_code(), *policy.own_readable())]

    def check(event: str, args: tuple[Any, ...]) -> None:
        if event in _READING:
            if isinstance(args[0], int):  # it was checked when it was opened
                return
            writes = event == "open" and args[2] & _WRITE_FLAGS
            if not writes and beneath(os.path.realpath(os.fsdecode(args[0] or ".")), allowed):
                return
        elif event not in _CHANGING:
            return
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), args[0])

    sys.addaudithook(check)
