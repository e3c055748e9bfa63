"""A jail that can only read some directories. It needs no namespace and no survey, so it is entered in a moment."""

from __future__ import annotations

from casper_jail import landlock, seccomp, superuser
from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 1, 4, 38
_SIGKILL = 9


def plan(directories: list[str]) -> Callable[[], None] | None:
    """What leaves a fork only the reading of those real paths, and ends it with the thread that made it.

    None if this kernel cannot hold it to that.
    """
    if not seccomp.NUMBERS or (abi := landlock.abi()) < landlock.TRUNCATION:
        return None
    calls = seccomp.program(ip=False, unix=False)

    def enter() -> None:
        libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        landlock.restrict(abi, [(path, landlock.READ) for path in directories])
        superuser.drop_capabilities(chown=False)
        seccomp.install(calls)
        libc("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)
        libc("prctl", _PR_SET_PDEATHSIG, _SIGKILL, 0, 0, 0)

    return enter
