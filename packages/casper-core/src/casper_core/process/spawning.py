"""The one place where a call starts a program."""

from __future__ import annotations

import os

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.process.programs import find_program
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from casper_jail.network.gateway import Gateway
    from casper_jail.policy import Policy

    FileActions = Sequence[tuple[Any, ...]]  # as `os.posix_spawn` takes them, but only to open or to duplicate

_SIGNALS = [number for number in range(1, 32) if number not in (signal.SIGKILL, signal.SIGSTOP)]
_CLEAR_OF_PROGRAM = 100  # a descriptor number above any that a program is given


class CannotStart(Failure, OSError):
    """A program is missing, or the system would not run it."""


def duplicates(descriptors: Sequence[int] | Mapping[int, int]) -> FileActions:
    """The actions that make `descriptors` a program's 0, 1, 2 and so on, or those that their keys name."""
    targets = descriptors.items() if isinstance(descriptors, dict) else enumerate(descriptors)
    return [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in targets]


def spawn(
    call: Call,
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: str | None,
    files: FileActions,
    network: Gateway | None = None,
) -> int:
    """Start a program for `call`, in its jail, in a session of its own and with every signal at its default.

    Return its pid. Giving a `cwd` moves this process too, so only a holder does. With None the program starts where
    this process is. A jail that restricts the network has none but what `network` gives it.
    """
    if call.policy and not Call.ask_parent:
        return _spawn_jailed(call.policy, argv, env, cwd or call.cwd, files, network)
    try:
        program = locate(argv[0], env, cwd)
        try:
            return os.posix_spawn(
                program, list(argv), env, file_actions=files, setsid=True, setsigdef=_SIGNALS, setsigmask=()
            )
        except NotImplementedError:  # a Python built against an old C library, as conda's are
            return _fork_and_exec(os.fork, argv, env, cwd, files)
    except OSError as error:
        raise cannot_start(argv[0], cwd or call.cwd, error) from None
    finally:
        if cwd is not None:
            os.chdir("/")


def locate(name: str, env: Mapping[str, str], cwd: str | None) -> str:
    """Move to `cwd`, and return the file that `name` runs from there."""
    if cwd is not None:
        os.chdir(cwd)
    if not (program := find_program(name, env.get("PATH", os.defpath))):
        raise CannotStart(f"cannot start {name}: no such program")
    return program


def cannot_start(name: str, cwd: str | None, error: OSError) -> CannotStart:
    if isinstance(error, CannotStart):
        return error
    return CannotStart(f"cannot start {name}{f' in {cwd}' if cwd else ''}: {error.strerror}")


def _spawn_jailed(
    policy: Policy, argv: Sequence[str], env: Mapping[str, str], cwd: str, files: FileActions, network: Gateway | None
) -> int:
    from casper_jail.entering import Fork

    # What is opened by name is a terminal. The jail has other ptys under those names, so it goes by a descriptor.
    terminal = next((details[1] for action, *details in files if action == os.POSIX_SPAWN_OPEN), "")
    handle = os.open(terminal or os.devnull, os.O_PATH)
    actions = [
        (*action[:2], f"/proc/self/fd/{handle}", *action[3:]) if action[0] == os.POSIX_SPAWN_OPEN else action
        for action in files
    ]
    try:
        return _fork_and_exec(Fork(policy, True, terminal, network).start, argv, env, cwd, actions, network)
    finally:
        os.close(handle)


def _fork_and_exec(
    fork: Callable[[], int],
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: str | None,
    files: FileActions,
    network: Gateway | None = None,
) -> int:
    """What `os.posix_spawn` does, by hand. The child reports a failure down a pipe."""
    import fcntl

    errors, low_end = os.pipe()
    errors_end = fcntl.fcntl(low_end, fcntl.F_DUPFD_CLOEXEC, _CLEAR_OF_PROGRAM)
    os.close(low_end)
    with open(errors, "rb") as pipe:
        try:
            if not (pid := fork()):
                try:
                    os.setsid()
                    for number in _SIGNALS:
                        signal.signal(number, signal.SIG_DFL)
                    signal.pthread_sigmask(signal.SIG_SETMASK, ())
                    for action, *details in files:
                        opens = action == os.POSIX_SPAWN_OPEN
                        source, target = (os.open(*details[1:]), details[0]) if opens else details
                        os.set_inheritable(os.dup2(source, target), True)
                    os.execve(locate(argv[0], env, cwd), list(argv), network.environment(env) if network else env)
                except OSError as error:
                    os.write(errors_end, os.fsencode(str(cannot_start(argv[0], cwd, error))))
                finally:
                    os._exit(127)
        finally:
            os.close(errors_end)
        if why := pipe.read():
            os.waitpid(pid, 0)
            raise CannotStart(os.fsdecode(why))
    return pid
