"""The network of a caller's jailed holders: each one's gateway, and the loopback that they share."""

from __future__ import annotations

import marshal
import os

from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.jail import CallPolicy
from casper_core.system import storage
from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypedDict, final

    from casper_jail.network.gateway import Gateway
    from casper_jail.policy import Policy

    @final
    class AskNews(TypedDict):
        """To a holder: answer with your gateway's `News`, under the same key."""

        network_news: None


# Folders of the caller's: a file for each living gateway, and one for each refusal that a call has yet to collect.
_GATEWAYS, REFUSED = "gateways", "refused"
_LOCK, _UNLOCK = 2, 8


class HeldNetwork:
    """In a holder. It shares a loopback with the caller's other holders in the same jail, so that one call can reach
    the server that another started, with no way to any other."""

    def __init__(self, policy: Policy, caller: Caller) -> None:
        from casper_jail.network.gateway import Gateway

        self.gateway = Gateway(policy)
        self.gateway.kin = lambda: [pid for pid, _, _ in self._kin()]
        self._policy, self._caller = policy, caller
        self._name, self._call_pid = Caller.process(os.getpid()).key, os.getppid()
        self._directory = f"{caller.path}/{_GATEWAYS}"

    def start(self, spawn: Callable[[Gateway], int]) -> int:
        try:
            lock = os.open(self._caller.directory(_GATEWAYS), os.O_RDONLY)
        except (Failure, OSError):  # where no state can be kept there are no jobs either
            return spawn(self.gateway)
        try:
            libc("flock", lock, _LOCK)  # or two that start at once would each make a loopback
            self.gateway.namespaces = self.gateway.namespaces or self._join()
            pid = spawn(self.gateway)
            _write_record(
                f"{self._directory}/{self._name}", (os.getpid(), self._policy.record(), self.gateway.namespaces)
            )
            return pid
        finally:
            libc("flock", lock, _UNLOCK)
            os.close(lock)

    def finish(self, directory: str) -> None:
        """Leave the refusals that nobody has heard of: in the `directory` of work that stayed, or else for the call."""
        storage.remove(f"{self._directory}/{self._name}")
        if refused := self.gateway.news(ports=False)["refused"]:
            own = f"{REFUSED}/{self._call_pid}-{self._name}"
            if not directory:
                self._caller.directory(REFUSED)
            _write_record(f"{directory}/{REFUSED}" if directory else f"{self._caller.path}/{own}", refused)

    def _kin(self) -> Iterator[tuple[int, Caller, list[int]]]:
        """The other holders whose loopback this one may share: each pid, its process, and its namespaces."""
        mine = self._policy
        for name in storage.names(self._directory):
            if name == self._name or not name.startswith("p"):
                continue
            if (holder := Caller(name)).has_exited():
                storage.remove(f"{self._directory}/{name}")
            elif record := read_record(f"{self._directory}/{name}"):
                theirs = CallPolicy.from_record(record[1])
                # A grant widens the jail, and the server that was started before it must stay in reach.
                regranted = (theirs.reach, theirs.root, theirs.read_only) == ("allowed", mine.root, mine.read_only)
                if theirs.within(mine) and (mine.within(theirs) or (regranted and mine.reach == "allowed")):
                    yield record[0], holder, record[2]

    def _join(self) -> list[int]:
        for pid, holder, namespaces in self._kin():
            opened: list[int] = []
            try:
                opened.extend(os.open(f"/proc/{pid}/fd/{fd}", os.O_RDONLY | os.O_NONBLOCK) for fd in namespaces)
                if not holder.has_exited():  # so the pid was still the holder's
                    return opened
            except OSError:
                pass
            for fd in opened:
                os.close(fd)
        return []


def own_sockets(caller: Caller) -> set[int]:
    """The inodes of the sockets of the caller's jailed work, and of the ports that are published for it."""
    from casper_jail.network import listeners

    records = [read_record(f"{caller.path}/{_GATEWAYS}/{name}") for name in caller.entries(_GATEWAYS)]
    pids = [record[0] for record in records if record]
    return listeners.held_beneath(pids).union(*map(listeners.held_by, pids))


def read_record(path: str) -> Any:
    try:
        return marshal.loads(storage.read(path))
    except (OSError, EOFError, ValueError):
        return None


def _write_record(path: str, value: Any) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(marshal.dumps(value, 4))  # a holder may outlive an upgrade of Python
