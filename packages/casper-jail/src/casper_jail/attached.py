"""One program in a jail, on this process's own streams and terminal."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Mapping, Sequence

from casper_jail.cpython import libc
from casper_jail.entering import Fork
from casper_jail.policy import Policy
from casper_jail.variables import jailed_environment
from casper_jail.watching import changes, stamp

_PASSED_ON = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_PR_SET_PDEATHSIG = 1
_SI_KERNEL = 0x80
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127


def run(policy: Policy, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
    """Run `argv` in the jail, and return its status as a shell would. It dies if this process does.

    It gets the variables of `env`, or of this process, that the policy lets in. This forks and waits for signals, so a
    program with threads should use `wrap`.
    """
    if isinstance(argv, str) or not argv:
        raise ValueError("`argv` takes a list of a program and its arguments")
    passed = jailed_environment(policy, dict(os.environ if env is None else env)) | {"PWD": policy.cwd}
    before = stamp(policy)
    status = _wait_for(policy, argv, passed)
    if line := changes(policy, before, stamp(policy), first=True):
        warn(line)
    return status if status >= 0 else 128 - status


def wrap(policy: Policy, argv: Sequence[str]) -> list[str]:
    """A command line that does what `run` does, for `subprocess` or `asyncio`. It exits 125 if there can be no jail."""
    import json

    if isinstance(argv, str) or not argv:
        raise ValueError("`argv` takes a list of a program and its arguments")
    return [sys.executable, "-P", "-m", "casper_jail", json.dumps(policy.record()), *argv]


def warn(text: str) -> None:
    """Say `text` on stderr. It may hold a file's name, which must not drive the terminal."""
    plain = "".join(character if character.isprintable() else "?" for character in text)
    os.write(2, f"casper-jail: {plain}\n".encode())


def _wait_for(policy: Policy, argv: Sequence[str], env: dict[str, str]) -> int:
    terminal = next((os.ttyname(fd) for fd in (0, 1, 2) if os.isatty(fd)), "")
    awaited = {signal.SIGCHLD, *_PASSED_ON}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        if not (pid := Fork(policy, programs=True, terminal=terminal).start()):
            try:
                libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
                os.closerange(3, 2**31 - 1)
                for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
                    signal.signal(number, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, before)
                os.chdir(policy.cwd)
                os.execvpe(argv[0], list(argv), env)
            except OSError as error:
                warn(f"cannot start {argv[0]} in {policy.cwd}: {error.strerror}")
                os._exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE)
            finally:
                os._exit(_NOT_EXECUTABLE)
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            received = signal.sigwaitinfo(awaited)
            # The terminal's own signals, such as that of ctrl+c, have reached the program already.
            if received.si_signo in _PASSED_ON and received.si_code != _SI_KERNEL:
                os.kill(pid, received.si_signo)
        return os.waitstatus_to_exitcode(ended[1])
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
