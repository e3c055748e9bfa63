"""What the jail comes to on this machine: its level, and each gap that the level leaves."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypedDict

from casper_core.errors import Failure
from casper_core.settings import Settings
from casper_jail import landlock
from casper_jail.entering import probe
from casper_jail.policy import Policy

if TYPE_CHECKING:
    from casper_core.caller import Caller

GAPS = {
    "hooks": "git's hooks and configuration, and the harnesses', can be changed; a note says when they are",
    "metadata": "the mode and times of the user's files outside can be changed",
    "shared": "/dev/shm, System V IPC and the user's other ptys are open",
    "signals": "a command can signal the user's other processes",
    "sockets": "a command can connect to a Unix socket that is not in /run or /tmp",
    "abstract-sockets": "with `reach`, a command can connect to an abstract Unix socket",
}


class Diagnosis(TypedDict):
    level: str  # full, basic or none
    abi: int
    why: str  # the level is none
    gaps: list[str]  # keys of GAPS


def diagnose(policy: Policy) -> Diagnosis:
    abi = landlock.abi()
    try:
        level = probe(policy)
    except Failure as error:
        return {"level": "none", "abi": abi, "why": str(error), "gaps": []}
    gaps = ["hooks", "metadata", "shared"] if level == "basic" else []
    if abi < landlock.SCOPES:
        gaps.append("signals")
    if level == "full" and abi < landlock.UNIX_SOCKETS:
        gaps.append("sockets")
    if level == "full" and abi < landlock.SCOPES:
        gaps.append("abstract-sockets")
    return {"level": level, "abi": abi, "why": "", "gaps": gaps}


def rows(settings: Settings, cwd: str, caller: Caller) -> list[dict[str, Any]]:
    """`doctor`'s rows. When no jail is asked for, they tell what one would be in any project."""
    if settings.jailed:
        policy = Policy.asked_for(settings, cwd, caller)
    else:
        policy = Policy.asked_for(Settings(settings.values, "1"), os.devnull + "/project", caller)
    found = diagnose(policy)
    why = found["why"] or f"Landlock ABI {found['abi']}"
    if found["level"] == "basic":
        why += ", and user namespaces are forbidden"
    if not settings.jailed:
        why += "; off until CASPER_JAIL is set"
    return [
        {"kind": "jail", "name": "level", "state": found["level"], "abi": found["abi"], "why": why},
        *({"kind": "jail", "name": name, "state": "gap", "why": GAPS[name]} for name in found["gaps"]),
    ]
