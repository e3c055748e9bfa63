"""The jail of a holder that stays: which later calls may use its work, and the network that they share with it."""

from __future__ import annotations

import os

from casper_core.jail import CallPolicy
from casper_core.process.channel import is_held
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.caller import Caller
    from casper_jail.policy import Policy


def record_jail(directory: str, policy: Policy, network: list[int]) -> None:
    """In the holder at `directory`: keep its policy, and the names of the namespaces that it holds open."""
    names = [f"/proc/{os.getpid()}/fd/{fd}" for fd in network]
    storage.write_map(f"{directory}/jail.json", {"policy": policy.record(), "network": names})


def recorded_policy(directory: str) -> Policy | None:
    record = storage.read_map(f"{directory}/jail.json")
    return CallPolicy.from_record(record["policy"]) if record else None


def shared_network(policy: Policy, caller: Caller) -> list[int]:
    """Descriptors of the namespaces of a running job or terminal with the same policy; none if there is none.

    Joining them is how one call reaches the server that an earlier one started, with no way to any other.
    """
    for directory in caller.work():
        if not is_held(directory) or not (names := storage.read_map(f"{directory}/jail.json").get("network")):
            continue
        theirs = recorded_policy(directory)
        if theirs and theirs.within(policy) and policy.within(theirs) and (opened := _open(directory, names)):
            return opened
    return []


def _open(directory: str, names: list[str]) -> list[int]:
    opened: list[int] = []
    try:
        for name in names:
            opened.append(os.open(name, os.O_RDONLY | os.O_NONBLOCK))
        if is_held(directory):  # so the pid in those names was still the holder's
            return opened
    except OSError:
        pass
    for fd in opened:
        os.close(fd)
    return []
