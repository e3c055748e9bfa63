"""Forking a child into a jail, at the highest level that this system allows."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.jail import guarded, landlock, namespaces, seccomp
from casper_core.jail.paths import beneath, words
from casper_core.jail.readable import Readable
from casper_core.system.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from casper_core.jail.policy import Policy

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts")
_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_CAPABILITY_VERSION = 0x20080522
_ENTERED, _FORBIDDEN = b"entered", b"forbidden"
_ALLOW_NAMESPACES = "Allow user namespaces (see docs/jail.md)"


class Fork:
    """A way into a jail. `start` forks, and afterwards `level` says which the child has.

    It is for running `programs`, or else for a file tool, which has neither /proc nor a network, and which may still
    read at the level `none`. `terminal` is the path of the programs' tty. `network` holds the descriptors of the
    namespaces that an offline jail shares: if it is an empty list, it is given those of this one.
    """

    namespaces_forbidden = False  # once one fork has found that, the next need not try

    def __init__(self, policy: Policy, programs: bool, terminal: str = "", network: list[int] | None = None) -> None:
        self.level = "none"
        self._policy = policy
        self._programs = programs
        self._terminal = terminal
        self._network = None if policy.reach else network
        self._abi = landlock.abi() if seccomp.NUMBERS else 0
        self._readable = Readable(policy, programs)

    def start(self, prepare: Callable[[], object] | None = None) -> int:
        """Like `os.fork`, but the child has run `prepare` and entered the jail. If it cannot, this is a Failure."""
        if self._programs and self._policy.fault:
            raise Failure(self._policy.fault)
        while True:
            self.level = "basic" if Fork.namespaces_forbidden else "full"
            if why := self._refusal():
                if self._programs:
                    raise Failure(why)
                self.level = "none"
            elif self._policy.writable:
                self._policy.make_tmp()
            if (pid := self._fork(prepare)) is not None:
                return pid
            Fork.namespaces_forbidden = True

    def _refusal(self) -> str:
        """Why the policy cannot be held at `level`, if it cannot."""
        policy = self._policy
        if not seccomp.NUMBERS:
            return "the jail works only on x86-64 and arm64. To work without it, unset CASPER_JAIL"
        if self._abi < (landlock.RENAMES if self.level == "full" else landlock.TRUNCATION):
            has = f"only Landlock ABI {self._abi}" if self._abi else "no Landlock, or a container hides it"
            return (
                f"the jail cannot be built, because this kernel has {has}. It takes Linux 6.2 with Landlock on, or "
                "5.19 with user namespaces too. To work without it, unset CASPER_JAIL (in magi: magi.isolation = false)"
            )
        if self.level == "basic" and policy.require == "full":
            return f"the `jail` setting requires the full level. {_ALLOW_NAMESPACES}, or require basic"
        for path in guarded.own_code(policy):
            if self.level == "basic" or beneath(policy.root, [path]) or not os.path.lexists(path):
                return (
                    f"casper runs code from {path}, which a jailed command could change. "
                    "Keep casper's installation, PYTHONPATH and `load` outside the writable paths"
                )
        return ""

    def _fork(self, prepare: Callable[[], object] | None) -> int | None:
        """What `os.fork` returned, or None if namespaces turned out to be forbidden."""
        keep_network = self._network == [] and self.level == "full"
        (report, report_end), (release, release_end) = os.pipe(), os.pipe()
        try:
            pid = os.fork()
        except OSError:
            _close(report, report_end, release, release_end)
            raise
        if not pid:
            _close(report, release_end)
            self._child(prepare, report_end)
            if keep_network:
                os.read(release, 1)
            _close(report_end, release)
            return 0
        _close(report_end, release)
        try:
            outcome = os.read(report, 4096)
            if outcome == _ENTERED:
                if keep_network and self._network is not None:
                    self._network += [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")]
                return pid
        finally:
            _close(report, release_end)
        os.waitpid(pid, 0)
        if outcome == _FORBIDDEN:
            return None
        raise Failure(f"cannot enter the jail: {os.fsdecode(outcome) or 'the process was killed'}")

    def _child(self, prepare: Callable[[], object] | None, report: int) -> None:
        """Return inside the jail, or not at all."""
        outcome = b""
        try:
            try:
                if prepare:
                    prepare()
                self._enter(self._network or ())
                outcome = _ENTERED
            except namespaces.Forbidden:
                outcome = _FORBIDDEN
            except Exception as error:
                outcome = os.fsencode(str(error))
            os.write(report, outcome)
        finally:
            if outcome != _ENTERED:
                os._exit(1)

    def _enter(self, network: Sequence[int]) -> None:
        policy, full = self._policy, self.level == "full"
        if self.level == "none":
            from casper_core.jail import readonly

            readonly.restrict(policy)
            return
        if full:
            namespaces.unshare(self._programs and not policy.reach, network)
            namespaces.mount(policy, self._readable.paths, self._terminal)
        libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        landlock.restrict(self._abi, self._rules())
        libc("capset", words(_CAPABILITY_VERSION), bytes(24))
        seccomp.restrict(
            ip=self._programs and (policy.reach or full),
            unix=self._programs and (full or self._abi >= landlock.UNIX_SOCKETS),
        )
        if not self._programs:  # so that a program which it starts cannot take over its line to the parent
            libc("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)

    def _rules(self) -> list[tuple[str, int]]:
        policy, full = self._policy, self.level == "full"
        writable, listable, devices = list(policy.writable), list(self._readable.listable), ["/dev/null"]
        if full and writable and "/tmp" in namespaces.replaced(policy):
            writable.append("/tmp")
        if self._programs:
            writable.append("/dev/shm")
            listable.append("/dev")
            devices += _DEVICES
        if self._terminal:
            devices.append(namespaces.CONSOLE if full else self._terminal)
        return [
            *((path, landlock.WRITE) for path in writable),
            *((path, landlock.READ) for path in set(self._readable.paths.values())),
            *((path, landlock.LIST) for path in listable),
            *((path, landlock.DEVICE) for path in devices),
        ]


def probe(policy: Policy) -> str:
    """The level at which a program would run: full or basic. A Failure says why none would."""
    fork = Fork(policy, programs=True)
    if not (pid := fork.start()):
        os._exit(0)
    os.waitpid(pid, 0)
    return fork.level


def _close(*descriptors: int) -> None:
    for fd in descriptors:
        os.close(fd)
