"""`casper jail`: run one program in the jail, or say what the jail would be."""

from __future__ import annotations

import os
import sys

from casper_cli.wiring import DISTRIBUTION, harness
from casper_core.call import Call
from casper_core.caller import Caller
from casper_core.errors import Refusal
from casper_core.jail import CallPolicy
from casper_core.process.environment import inherited
from casper_core.settings import Settings
from casper_core.system import directories
from casper_jail import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    if "--" in (words := sys.argv[2:]):  # the door's own lack `--json`, which may be the command's
        os.dup2(door.out, 1)
        os._exit(command.run_words(words, _policy, inherited(Call("/", Settings(harness=harness())))))
    try:
        return [command.describe(_policy(command.parse_flags(door.words)))]
    except ValueError as error:
        raise Refusal(str(error)) from None


def _policy(flags: dict[str, Any]) -> CallPolicy:
    """The jail that CASPER_JAIL and the settings ask for, or else the narrowest, widened by `flags`."""
    caller = Caller.current()
    try:
        settings = Settings.read(caller, DISTRIBUTION.settings, Settings(profile="1", harness=harness()))
    except Refusal as error:
        raise ValueError(error) from None
    jail = dict(settings.jail)
    for name, given in flags.items():
        jail[name] = [*jail.get(name, ()), *given] if isinstance(given, list) else given
    settings = Settings(settings.values | {"jail": jail}, settings.profile, settings.harness)
    return CallPolicy.asked_for(settings, directories.absolute("."), caller)


def doctor_rows(settings: Settings, cwd: str, caller: Caller) -> list[dict[str, Any]]:
    """When no jail is asked for, they tell what one would be in any project."""
    from casper_jail.diagnosis import GAPS, diagnose

    if settings.jailed:
        policy = CallPolicy.asked_for(settings, cwd, caller)
    else:
        policy = CallPolicy.asked_for(Settings(settings.values, "1", settings.harness), os.devnull + "/project", caller)
    found = diagnose(policy)
    why = found["why"] or f"Landlock ABI {found['abi']}"
    if found["level"] == "basic":
        why += ", and user namespaces are forbidden"
    return [
        {"kind": "jail", "name": "level", "state": found["level"], "abi": found["abi"], "why": why},
        *({"kind": "jail", "name": name, "state": "gap", "why": GAPS[name]} for name in found["gaps"]),
    ]
