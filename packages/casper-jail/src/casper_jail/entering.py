"""Forking a child into a jail, at the highest level that this system allows."""

from __future__ import annotations

import os

from casper_jail import landlock, namespaces, seccomp, superuser
from casper_jail.cpython import libc
from casper_jail.mounts import CONSOLE, Mounts
from casper_jail.paths import around, beneath, open_exact, outermost
from casper_jail.readable import Readable
from casper_jail.tmp import make_tmp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from casper_jail.guard import Guard
    from casper_jail.network.gateway import Gateway
    from casper_jail.policy import Policy

    Enter = Callable[[Callable[[], object]], None]  # it is given what maps the users of a new namespace

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts")
_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_ENTERED, _FORBIDDEN, _UNMAPPED = b"entered", b"forbidden", b"\0unmapped"
_held_open: dict[str, int] = {}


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
        self._own_code = policy.exposed_code()

    def start(self, prepare: Callable[[], object] = lambda: None) -> int:
        """Like `os.fork`, but the child has run `prepare` and entered the jail. If it cannot, this raises."""
        if self._programs and self._policy.fault:
            raise self._policy.error(self._policy.fault)
        while True:
            self.level = "basic" if Fork.namespaces_forbidden else "full"
            if why := self._refusal():
                if self._programs:
                    raise self._policy.error(why)
                self.level, self._policy.unmet = "none", why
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
                    "Keep casper's installation, PYTHONPATH, plugins and `load` outside the writable paths. "
                    "To keep PYTHONPATH for commands alone, start casper as `python -E -m casper_cli`"
                )
        return ""

    def _fork(self, prepare: Callable[[], object], enter: Enter) -> int | None:
        """What `os.fork` returned, or None if namespaces turned out to be forbidden."""
        is_root = not os.geteuid()
        (report, report_end), (mapped, mapped_end) = os.pipe(), os.pipe()

        def map_users() -> None:  # only a process outside the new namespace can map more than one
            if is_root:
                os.write(report_end, _UNMAPPED + os.readlink(b"/proc/self"))  # which may count otherwise than `fork`
                os.read(mapped, 1)

        try:
            pid = os.fork()
        except OSError:
            _close(report, report_end, mapped, mapped_end)
            raise
        if not pid:
            _close(report, mapped_end)
            _enter_or_exit(prepare, lambda: enter(map_users), report_end)
            _close(report_end, mapped)
            return 0
        _close(report_end)
        try:
            if (outcome := os.read(report, 4096)).startswith(_UNMAPPED):
                superuser.map_everyone(int(outcome.removeprefix(_UNMAPPED)))
                os.write(mapped_end, b".")
                outcome = os.read(report, 4096)
            if outcome == _ENTERED:
                if self._network:
                    self._network.serve()
                return pid
        finally:
            _close(report, mapped, mapped_end)
        os.waitpid(pid, 0)
        if outcome == _FORBIDDEN:
            return None
        raise self._policy.error(f"cannot enter the jail: {os.fsdecode(outcome) or 'the process was killed'}")

    def _plan(self, guard: Guard | None) -> Enter:
        """What takes the child in. All is worked out here, since a fork must copy each page that it touches."""
        policy, programs, full = self._policy, self._programs, self.level == "full"
        if self.level == "none":
            from casper_jail import readonly

            return lambda _: readonly.restrict(policy)
        make_tmp(policy)
        readable = Readable(policy, programs)
        writable, listable, devices = list(policy.writable), readable.listable, ["/dev/null"]
        mounts, wide = None, list(filter(policy.is_wide, writable))
        if full:
            mounts = Mounts(policy, readable.paths, self._own_code, programs, self._terminal, guard)
            writable += [path for path in mounts.replaced if path == "/tmp" and policy.writable]
            listable += [path for path in mounts.replaced if path == "/run"]
        elif wide:
            closed = policy.withheld + self._own_code
            writable = [path for path in writable if path not in wide] + around(wide, closed)
        if programs:
            writable.append("/dev/shm")
            listable.append("/dev")
            devices += _DEVICES
        if self._terminal:
            devices.append(CONSOLE if full else self._terminal)
        opened = outermost(readable.paths.values())
        public: superuser.Public = [], []
        if readable.secrets and superuser.SETTINGS in opened:
            opened.remove(superuser.SETTINGS)
            listable.append(superuser.SETTINGS)
            public = readable.public
        elif readable.secrets:
            opened = around(opened, readable.secrets)
        own = [path for path in (policy.root, policy.tmp) if wide and policy.may_write(path)]
        rules = [
            # In a place as wide as /tmp are the sockets of the user's other programs.
            *((path, landlock.WITHOUT_SOCKETS if beneath(path, wide) else landlock.WRITE) for path in writable),
            *((path, landlock.WRITE) for path in own),
            *((path, landlock.READ) for path in opened),
            *((path, landlock.LIST) for path in listable),
            *((path, landlock.DEVICE) for path in devices),
        ]
        _hold_open(path for path, _ in rules)
        network = self._network
        ip, unix = full or policy.reach is True, full or self._abi >= landlock.UNIX_SOCKETS
        usual = [] if network else seccomp.program(programs and ip, programs and unix)

        def enter(map_users: Callable[[], object]) -> None:
            if mounts:
                namespaces.unshare(
                    programs and policy.reach is not True, network.namespaces if network else (), map_users
                )
                mounts.make()
            libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            ports, calls = network.open(full, self._abi) if network else (None, usual)
            landlock.restrict(self._abi, rules, ports, public)
            superuser.drop_capabilities(chown=full or not programs)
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


def _hold_open(paths: Iterable[str], table: str = "/proc/self/mounts") -> None:
    """On 9p, as under WSL's /mnt/c, a rule lapses once nothing has its path open. So this process keeps them open."""
    with open(table, "rb", buffering=0) as file:
        if b" 9p " not in (mounted := file.read()):
            return
    rows = [line.split(b" ") for line in mounted.splitlines()]
    points = [os.fsdecode(row[1].decode("unicode_escape").encode("latin-1")) for row in rows if row[2] == b"9p"]
    for path in paths:
        if beneath(path, points) and path not in _held_open and os.path.exists(path):
            _held_open[path] = open_exact(path)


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
