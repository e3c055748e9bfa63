"""What the jail comes to on this machine: its level, and each gap that the level leaves."""

from __future__ import annotations

from typing import TypedDict

from casper_jail import gitlogins, landlock
from casper_jail.entering import probe
from casper_jail.network import gaps as network
from casper_jail.policy import Policy

GAPS = {
    "hooks": "git's hooks and configuration, and the harnesses', can be changed until they are put back",
    "token": "a command can read a credential in the repository's own configuration; take it out of that",
    "metadata": "the mode, times, group, ACLs and attributes of the user's files outside can change; as root, anyone's",
    "shared": "/dev/shm, System V IPC and the user's other ptys are open",
    "signals": "a command can signal the user's other processes",
    "sockets": "a command can connect to a Unix socket that is not in /run or /tmp",
    "abstract-sockets": "with `reach`, a command can connect to an abstract Unix socket",
    **network.GAPS,
}


class Diagnosis(TypedDict):
    level: str  # full, basic or none
    abi: int
    why: str  # the level is none
    gaps: list[str]  # keys of GAPS


def diagnose(policy: Policy) -> Diagnosis:
    """Enter the jail once, and say how that went."""
    abi = landlock.abi()
    try:
        level = probe(policy)
    except policy.error as error:
        return {"level": "none", "abi": abi, "why": str(error), "gaps": []}
    gaps = ["hooks", "metadata", "shared", *network.at_basic_level(policy, abi)] if level == "basic" else []
    if level == "basic" and gitlogins.held(policy):
        gaps.append("token")
    if abi < landlock.SCOPES:
        gaps.append("signals")
    if level == "full" and abi < landlock.UNIX_SOCKETS:
        gaps.append("sockets")
    if level == "full" and abi < landlock.SCOPES:
        gaps.append("abstract-sockets")
    return {"level": level, "abi": abi, "why": "", "gaps": gaps}
