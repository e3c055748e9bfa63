"""The program `casper-jail`. `casper jail` has the same flags, and uses the same functions."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping

from casper_jail.attached import run, warn
from casper_jail.network.hosts import entry
from casper_jail.policy import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

USAGE = "[--write PATH] [--read PATH] [--env NAME] [--allow HOST] [--packages] [--reach] [--read-only] -- COMMAND..."
_NOT_STARTED = 125  # as `env` and `timeout` exit when the fault is their own
_HELP = f"""usage: casper-jail {USAGE}

Run COMMAND so that it can write only beneath the current directory and in a private tmp,
cannot read your home or the keys in your environment, and has no network.
Without a command, say what the jail would be on this machine.

  --write PATH   it may also write here
  --read PATH    it may also read here
  --env NAME     it gets this variable too; a last * stands for any ending
  --allow HOST   it may reach this host, and your package sources: host or *.host, either with :port
  --packages     it may reach your package sources: wherever pip, npm, cargo and the like point
  --reach        it has the whole network
  --read-only    it may write only its tmp"""


def _path(text: str) -> str:
    return os.path.abspath(os.path.expanduser(text))


_VALUES: dict[str, Callable[[str], str]] = {
    "--write": _path,
    "--read": _path,
    "--env": str,
    "--allow": lambda text: str(entry(text)),
}


def main() -> int:
    words = sys.argv[1:]
    if words[:1] in (["-h"], ["--help"]):
        print(_HELP)
        return 0
    if "--" in words:
        return run_words(words, lambda fields: Policy(**fields))
    import json

    try:
        print(json.dumps(describe(Policy(**parse_flags(words)))))
    except ValueError as error:
        warn(str(error))
        return _NOT_STARTED
    return 0


def parse_flags(flags: list[str]) -> dict[str, Any]:
    """The arguments of a policy. A ValueError says what is wrong."""
    fields: dict[str, Any] = {}
    words = iter(flags)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if word in ("--reach", "--read-only"):
            fields[name] = True
        elif word == "--packages":
            fields.setdefault("reach", "allowed")
        elif flag not in _VALUES:
            raise ValueError(f"there is no flag `{word[:80]}`. Usage: {USAGE}")
        elif value := value if equals else next(words, ""):
            fields.setdefault(name, []).append(_VALUES[flag](value))
        else:
            raise ValueError(f"`{flag}` needs a value. Usage: {USAGE}")
    return {"reach": "allowed"} | fields if "allow" in fields else fields


def describe(policy: Policy) -> dict[str, Any]:
    from casper_jail.diagnosis import diagnose

    return {**diagnose(policy), "root": policy.root, "write": policy.writable, "reach": policy.reach}


def run_words(
    words: list[str], policy_for: Callable[[dict[str, Any]], Policy], env: Mapping[str, str] | None = None
) -> int:
    """Run the command after `--`, in the jail that `policy_for` makes of the flags before it. Return the status."""
    at = words.index("--")
    try:
        if not words[at + 1 :]:
            raise ValueError(f"there is no command after `--`. Usage: {USAGE}")
        policy = policy_for(parse_flags(words[:at]))
    except (ValueError, OSError) as error:
        warn(str(error))
        return _NOT_STARTED
    return run_or_refuse(policy, words[at + 1 :], env)


def run_or_refuse(policy: Policy, argv: list[str], env: Mapping[str, str] | None = None) -> int:
    try:
        return run(policy, argv, env)
    except policy.error as error:
        warn(str(error))
        return _NOT_STARTED
