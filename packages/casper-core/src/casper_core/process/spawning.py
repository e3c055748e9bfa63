"""Starting a program in a session of its own, with every signal at its default."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process.programs import find_program
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

_SIGNALS = [number for number in range(1, 32) if number not in (signal.SIGKILL, signal.SIGSTOP)]


def spawn(argv: Sequence[str], env: Mapping[str, str], cwd: str, files: Sequence[tuple[Any, ...]]) -> int:
    """`files` are `os.posix_spawn` actions that open or duplicate. It changes directory, so only a holder calls it."""
    try:
        os.chdir(cwd)
        if not (program := find_program(argv[0], env.get("PATH", os.defpath))):
            raise Failure(f"cannot start {argv[0]}: no such program")
        try:
            return os.posix_spawn(
                program, list(argv), env, file_actions=files, setsid=True, setsigdef=_SIGNALS, setsigmask=()
            )
        except NotImplementedError:  # a Python built against an old C library, as conda's are
            return _fork_and_exec(program, argv, env, files)
    except OSError as error:
        raise Failure(f"cannot start {argv[0]} in {cwd}: {error.strerror}") from None
    finally:
        os.chdir("/")


def _fork_and_exec(program: str, argv: Sequence[str], env: Mapping[str, str], files: Sequence[tuple[Any, ...]]) -> int:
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
