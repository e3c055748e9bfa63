"""One program in a jail, on this process's own streams and terminal."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence

from casper_jail import guard
from casper_jail.cpython import close_other_files, libc
from casper_jail.entering import Fork
from casper_jail.network.gateway import Gateway
from casper_jail.network.hosts import grant_for
from casper_jail.policy import Policy
from casper_jail.variables import jailed_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_PASSED_ON = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_AWAITED = {signal.SIGCHLD, *_PASSED_ON}
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_OF_THIS_THREAD = 0x20000000  # __WNOTHREAD: the network's threads wait for their own children
_SI_KERNEL = 0x80
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
_PICKED_PORTS = 32768
_PORTS = {
    "published": "port {port} is published at localhost:{port}",
    "taken": "port {port} is not published, because this machine's is taken",
    "inside": "port {port} can be reached only inside the jail, which has no network",
    "open": "port {port} can be reached at localhost:{port}",
    "exposed": "port {port} can be reached at localhost:{port}, and from other machines",
}


def run(policy: Policy, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
    """Run `argv` in the jail, and return its status as a shell would. It dies if this process does.

    It gets the variables of `env`, or of this process, that the policy lets in. This forks and waits for signals, so a
    program with threads should use `wrap`.
    """
    if isinstance(argv, str) or not argv:
        raise ValueError("`argv` takes a list of a program and its arguments")
    passed = jailed_environment(policy, dict(os.environ if env is None else env)) | {"PWD": policy.cwd}
    status = _wait_for(policy, argv, passed)
    for line in guard.news(policy):
        warn(line)
    return status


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
    """The program's parent is a fork, the keeper, so that the network's threads and sockets end with the program."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    faults, faults_end = os.pipe()
    try:
        with open(faults, "rb") as fault:
            try:
                parent = os.getpid()
                if not (keeper := os.fork()):
                    _keep(policy, parent, faults_end, lambda network: _execute(policy, argv, env, before, network))
            finally:
                os.close(faults_end)
            # The terminal's own signals, such as that of ctrl+c, have reached the program already.
            status = _pass_signals(keeper, keeper, lambda received: received.si_code != _SI_KERNEL)
            if why := fault.read():
                raise policy.error(os.fsdecode(why))
        return status
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _keep(policy: Policy, parent: int, faults: int, execute: Callable[[Gateway | None], NoReturn]) -> NoReturn:
    status = 1
    try:
        libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # a daemon's server is the jail's too
        terminal = next((os.ttyname(fd) for fd in (0, 1, 2) if os.isatty(fd)), "")
        if network := None if policy.reach is True else Gateway(policy):
            announcer = _Announcer(network)
            network.on_tick = announcer.tell
        if not (pid := Fork(policy, programs=True, terminal=terminal, network=network).start()):
            execute(network)
        status = _pass_signals(pid, -1, lambda received: received.si_pid == parent)
        if network:
            announcer.tell(ports=False)
        guard.release()
    except Exception as error:
        os.write(faults, os.fsencode(str(error)))
    finally:
        os._exit(status)


def _execute(
    policy: Policy, argv: Sequence[str], env: dict[str, str], mask: Iterable[int], network: Gateway | None
) -> NoReturn:
    try:
        libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        close_other_files()
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.chdir(policy.cwd)
        os.execvpe(argv[0], list(argv), network.environment(env) if network else env)
    except OSError as error:
        warn(f"cannot start {argv[0]} in {policy.cwd}: {error.strerror}")
        os._exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE)
    finally:
        os._exit(_NOT_EXECUTABLE)


def _pass_signals(pid: int, reaped: int, is_for_it: Callable[[signal.struct_siginfo], bool]) -> int:
    """Wait for `pid`, and return its status as a shell would. `reaped` is as `waitpid` takes it."""
    while (ended := os.waitpid(reaped, os.WNOHANG | _OF_THIS_THREAD))[0] != pid:
        if not ended[0]:
            if not (received := signal.sigtimedwait(_AWAITED, guard.TEND_SECONDS)):
                guard.tend(unattended=False)
            elif received.si_signo in _PASSED_ON and is_for_it(received):
                os.kill(pid, received.si_signo)
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


class _Announcer:
    """Says on stderr what the network refuses, and who can reach the program's servers."""

    def __init__(self, network: Gateway) -> None:
        self._network = network
        self._said: set[str] = set()
        self._lock = threading.Lock()

    def tell(self, ports: bool = True) -> None:
        with self._lock:
            news = self._network.news(ports)
            lines = [
                f"{grant_for(each['host'], each['port'])} {each['why']}"
                + (f". To reach it, add --allow {each['grant']}" if each["grant"] else "")
                for each in news["refused"]
            ]
            # Test suites listen by the hundred on ports that the kernel picks.
            lines += [_PORTS[each["state"]].format(**each) for each in news["ports"] if each["port"] < _PICKED_PORTS]
            for line in lines:
                if line not in self._said:
                    self._said.add(line)
                    warn(line)
