"""`casper jail`: run one program in the jail, or say what the jail would be."""

from __future__ import annotations

import os
import sys

from casper_cli.wiring import DISTRIBUTION, harness
from casper_core.call import Call
from casper_core.caller import Caller
from casper_core.errors import Failure, Refusal
from casper_core.settings import Settings
from casper_core.system import directories, stderr
from casper_jail.policy import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from casper_cli.door import Door

_USAGE = "casper jail [--write PATH] [--read PATH] [--env NAME] [--reach] [--read-only] -- COMMAND..."
_NOT_STARTED = 125  # as `env` and `timeout` exit when the fault is their own


def main(door: Door) -> list[dict[str, Any]]:
    words = sys.argv[2:]  # the door's own lack `--json`, which may be the command's
    if "--" not in words:
        return [_describe(_call(door.words))]
    at = words.index("--")
    try:
        if not words[at + 1 :]:
            raise Refusal(f"there is no command after `--`. Usage: {_USAGE}")
        _run(door, _call(words[:at]), words[at + 1 :])
    except (Refusal, Failure) as error:
        stderr.warn(str(error))
        os._exit(_NOT_STARTED)


def _call(flags: list[str]) -> Call:
    """A call in the jail that CASPER_JAIL and the settings ask for, or else the narrowest, widened by `flags`."""
    caller = Caller.current()
    settings = Settings.read(caller, DISTRIBUTION.settings, Settings(profile="1", harness=harness()))
    jail = dict(settings.jail)
    words = iter(flags)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if word in ("--reach", "--read-only"):
            jail[name] = True
        elif flag not in ("--write", "--read", "--env"):
            raise Refusal(f"`casper jail` does not take `{word[:80]}`. Usage: {_USAGE}")
        elif value := value if equals else next(words, ""):
            jail[name] = [*jail.get(name, ()), value if name == "env" else directories.absolute(value)]
        else:
            raise Refusal(f"`{flag}` needs a value. Usage: {_USAGE}")
    return Call(
        directories.absolute("."),
        Settings(settings.values | {"jail": jail}, settings.profile, settings.harness),
        caller,
    )


def _describe(call: Call) -> dict[str, Any]:
    from casper_jail.diagnosis import diagnose

    policy = _policy(call)
    return {**diagnose(policy), "root": policy.root, "write": policy.writable, "reach": policy.reach}


def _run(door: Door, call: Call, argv: list[str]) -> NoReturn:
    from casper_core.process.attached import run_attached
    from casper_jail.report import Report

    os.dup2(door.out, 1)
    report = Report(_policy(call), None, watching=True)
    status = run_attached(call, argv)
    for line in report.lines(""):
        stderr.warn(line)
    os._exit(status if status >= 0 else 128 - status)


def _policy(call: Call) -> Policy:
    assert call.policy
    return call.policy
