"""The one place where a call starts a program."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process.programs import find_program
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from casper_core.call import Call

    FileActions = Sequence[tuple[Any, ...]]  # as `os.posix_spawn` takes them, but only to open or to duplicate

_SIGNALS = [number for number in range(1, 32) if number not in (signal.SIGKILL, signal.SIGSTOP)]


class CannotStart(Failure, OSError):
    """A program is missing, or the system would not run it."""


def duplicates(descriptors: Sequence[int]) -> FileActions:
    """The actions that make `descriptors` a program's 0, 1, 2 and so on."""
    return [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(descriptors)]


def spawn(call: Call, argv: Sequence[str], env: Mapping[str, str], cwd: str | None, files: FileActions) -> int:
    """Start a program for `call`, in a session of its own and with every signal at its default. Return its pid.

    Giving a `cwd` moves this process too, so only a holder does. With None the program starts where this process is.
    """
    call.outside_jail(f"start {argv[0]}")
    try:
        if cwd is not None:
            os.chdir(cwd)
        if not (program := find_program(argv[0], env.get("PATH", os.defpath))):
            raise CannotStart(f"cannot start {argv[0]}: no such program")
        try:
            return os.posix_spawn(
                program, list(argv), env, file_actions=files, setsid=True, setsigdef=_SIGNALS, setsigmask=()
            )
        except NotImplementedError:  # a Python built against an old C library, as conda's are
            return _fork_and_exec(program, argv, env, files)
    except CannotStart:
        raise
    except OSError as error:
        raise CannotStart(f"cannot start {argv[0]} in {cwd or call.cwd}: {error.strerror}") from None
    finally:
        if cwd is not None:
            os.chdir("/")


def _fork_and_exec(program: str, argv: Sequence[str], env: Mapping[str, str], files: FileActions) -> int:
    """What `os.posix_spawn` does, by hand. The child reports a failure as one byte, its errno."""
    import fcntl

    errors, low_end = os.pipe()
    errors_end = fcntl.fcntl(low_end, fcntl.F_DUPFD_CLOEXEC, 10)  # clear of the program's own descriptors
    os.close(low_end)
    if not (pid := os.fork()):
        try:
            os.setsid()
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            for action, *details in files:
                source, target = (os.open(*details[1:]), details[0]) if action == os.POSIX_SPAWN_OPEN else details
                os.set_inheritable(os.dup2(source, target), True)
            os.execve(program, list(argv), env)
        except OSError as error:
            os.write(errors_end, bytes([error.errno or 1]))
        finally:
            os._exit(127)
    os.close(errors_end)
    with open(errors, "rb") as pipe:
        if failed := pipe.read():
            raise OSError(failed[0], os.strerror(failed[0]))
    return pid
