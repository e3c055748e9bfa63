"""Forking a child into a jail, at the highest level that this system allows."""

from __future__ import annotations

import os

from casper_jail import guarded, landlock, namespaces, seccomp
from casper_jail.cpython import libc
from casper_jail.mounts import CONSOLE, Mounts
from casper_jail.paths import beneath, outermost, words
from casper_jail.readable import Readable
from casper_jail.tmp import make_tmp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_jail.guard import Guard
    from casper_jail.network.gateway import Gateway
    from casper_jail.policy import Policy

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts")
_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_CAPABILITY_VERSION = 0x20080522
_ENTERED, _FORBIDDEN = b"entered", b"forbidden"


class Fork:
    """A way into a jail. `start` forks, and afterwards `level` says which the child has.

    It is for running `programs`, or else for a file tool, which has neither /proc nor a network, and which may still
    read at the level `none`. `terminal` is the path of the programs' tty. Without `reach` of True, they have no
    network but what `network` gives them. Once they have all ended, the parent must call `guard.release`.
    """

    namespaces_forbidden = False  # once one fork has found that, the next need not try

    def __init__(self, policy: Policy, programs: bool, terminal: str = "", network: Gateway | None = None) -> None:
        self.level = "none"
        self._policy = policy
        self._programs = programs
        self._terminal = terminal
        self._network = network
        self._abi = landlock.abi() if seccomp.NUMBERS else 0
        self._own_code = guarded.own_code(policy)

    def start(self, prepare: Callable[[], object] = lambda: None) -> int:
        """Like `os.fork`, but the child has run `prepare` and entered the jail. If it cannot, this raises."""
        if self._programs and self._policy.fault:
            raise self._policy.error(self._policy.fault)
        while True:
            self.level = "basic" if Fork.namespaces_forbidden else "full"
            if why := self._refusal():
                if self._programs:
                    raise self._policy.error(why)
                self.level = "none"
            guard, pid = self._guard(), None
            try:
                pid = self._fork(prepare, self._plan(guard))
            finally:
                if guard and not pid:
                    guard.release() if pid is None else guard.forget()
            if pid is not None:
                return pid
            Fork.namespaces_forbidden = True

    def _guard(self) -> Guard | None:
        policy = self._policy
        if not self._programs or not policy.guard or policy.read_only:
            return None
        from casper_jail.guard import Guard

        try:
            make_tmp(policy)  # whose failure says more, if the whole store cannot be written
            return Guard(policy, mounts=self.level == "full")
        except OSError as error:
            raise policy.error(
                f"nothing ran, because git's and the harnesses' files could not be recorded first: {error}"
            ) from None

    def _refusal(self) -> str:
        """Why the policy cannot be held at `level`, if it cannot."""
        policy = self._policy
        without = f". To work without it, {policy.unjail}" if policy.unjail else ""
        if not seccomp.NUMBERS:
            return f"the jail works only on x86-64 and arm64{without}"
        if self._abi < (landlock.RENAMES if self.level == "full" else landlock.TRUNCATION):
            has = f"only Landlock ABI {self._abi}" if self._abi else "no Landlock, or a container hides it"
            return (
                f"the jail cannot be built, because this kernel has {has}. It takes Linux 6.2 with Landlock on, or "
                f"5.19 with user namespaces too{without}"
            )
        if self.level == "basic" and policy.require == "full":
            return "this jail requires the full level. Allow user namespaces, or require only basic"
        narrow = [policy.top, *(path for path in policy.writable if not policy.is_wide(path))]
        for path in self._own_code:
            if self.level == "basic" and not beneath(path, narrow) and not beneath(policy.root, [path]):
                continue  # a wide grant is given without it
            if self.level == "basic" or beneath(policy.root, [path]) or not os.path.lexists(path):
                return (
                    f"casper runs code from {path}, which a jailed command could change. "
                    "Keep casper's installation, PYTHONPATH, plugins and `load` outside the writable paths"
                )
        return ""

    def _fork(self, prepare: Callable[[], object], enter: Callable[[], None]) -> int | None:
        """What `os.fork` returned, or None if namespaces turned out to be forbidden."""
        report, report_end = os.pipe()
        try:
            pid = os.fork()
        except OSError:
            _close(report, report_end)
            raise
        if not pid:
            _close(report)
            _enter_or_exit(prepare, enter, report_end)
            _close(report_end)
            return 0
        _close(report_end)
        try:
            outcome = os.read(report, 4096)
            if outcome == _ENTERED:
                if self._network:
                    self._network.serve()
                return pid
        finally:
            _close(report)
        os.waitpid(pid, 0)
        if outcome == _FORBIDDEN:
            return None
        raise self._policy.error(f"cannot enter the jail: {os.fsdecode(outcome) or 'the process was killed'}")

    def _plan(self, guard: Guard | None) -> Callable[[], None]:
        """What takes the child in. All is worked out here, since a fork must copy each page that it touches."""
        policy, programs, full = self._policy, self._programs, self.level == "full"
        if self.level == "none":
            from casper_jail import readonly

            return lambda: readonly.restrict(policy)
        make_tmp(policy)
        readable = Readable(policy, programs)
        writable, listable, devices = list(policy.writable), readable.listable, ["/dev/null"]
        mounts = None
        if full:
            mounts = Mounts(policy, readable.paths, self._own_code, programs, self._terminal, guard)
            writable += [guard.copies] if guard and guard.links else []
            writable += [path for path in mounts.replaced if path == "/tmp" and policy.writable]
            listable += [path for path in mounts.replaced if path == "/run"]
        elif wide := [path for path in writable if policy.is_wide(path)]:
            closed = policy.withheld + self._own_code
            writable = [part for path in writable for part in (_around(path, closed) if path in wide else [path])]
        if programs:
            writable.append("/dev/shm")
            listable.append("/dev")
            devices += _DEVICES
        if self._terminal:
            devices.append(CONSOLE if full else self._terminal)
        rules = [
            *((path, landlock.WRITE) for path in writable),
            *((path, landlock.READ) for path in outermost(readable.paths.values())),
            *((path, landlock.LIST) for path in listable),
            *((path, landlock.DEVICE) for path in devices),
        ]
        network = self._network
        ip, unix = full or policy.reach is True, full or self._abi >= landlock.UNIX_SOCKETS
        usual = [] if network else seccomp.program(programs and ip, programs and unix)

        def enter() -> None:
            if mounts:
                namespaces.unshare(programs and policy.reach is not True, network.namespaces if network else ())
                mounts.make()
            libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            ports, calls = network.open(full, self._abi) if network else (None, usual)
            landlock.restrict(self._abi, rules, ports)
            libc("capset", words(_CAPABILITY_VERSION), bytes(24))
            seccomp.install(calls)
            if not programs:  # so that a program which it starts cannot take over its line to the parent
                libc("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)
                readable.adopt()

        return enter


def probe(policy: Policy) -> str:
    """The level at which a program would run: full or basic. An error says why none would."""
    fork = Fork(policy.changed(guard=False), programs=True)
    if not (pid := fork.start()):
        os._exit(0)
    os.waitpid(pid, 0)
    return fork.level


def _around(path: str, closed: list[str]) -> list[str]:
    """`path`, less `closed`. Landlock can only grant, so a directory that holds one is given entry by entry."""
    if not any(beneath(each, [path]) for each in closed):
        return [path]
    try:
        with os.scandir(path) as found:
            entries = [entry.path for entry in found if not entry.is_symlink()] if path not in closed else []
    except OSError:
        return []
    return [part for entry in entries for part in _around(entry, closed)]


def _enter_or_exit(prepare: Callable[[], object], enter: Callable[[], None], report: int) -> None:
    """In the child: say how it went, and return only from inside the jail."""
    outcome = b""
    try:
        try:
            prepare()
            enter()
            outcome = _ENTERED
        except namespaces.Forbidden:
            outcome = _FORBIDDEN
        except Exception as error:
            outcome = os.fsencode(str(error))
        os.write(report, outcome)
    finally:
        if outcome != _ENTERED:
            os._exit(1)


def _close(*descriptors: int) -> None:
    for fd in descriptors:
        os.close(fd)
