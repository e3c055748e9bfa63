"""What the basic level leaves open of the network."""

import os
from typing import TYPE_CHECKING

from casper_jail import landlock, seccomp
from casper_jail.cpython import libc

if TYPE_CHECKING:
    from casper_jail.policy import Policy

GAPS = {
    "listen": "a command can listen on a port that other machines can connect to",
    "port": "a command can connect to any host at the number of the proxy's port, or of a granted local one",
}
_PR_SET_NO_NEW_PRIVS = 38


def at_basic_level(policy: "Policy", abi: int) -> list[str]:
    """Keys of `GAPS`. They follow from the limits that the gateway sets."""
    if policy.reach is True:
        return []
    if _can_supervise():
        return ["listen"] if policy.reach or abi >= landlock.UNIX_SOCKETS else []
    return ["listen", "port"] if policy.reach and abi >= landlock.TCP else []


def _can_supervise() -> bool:
    if not (pid := os.fork()):
        try:
            libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            os._exit(seccomp.supervise_connect() is None)
        finally:
            os._exit(1)
    return not os.waitpid(pid, 0)[1]
