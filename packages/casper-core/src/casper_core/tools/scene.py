"""What a command printed and where it ran, for finding what the jail denied it."""

from __future__ import annotations

import os
import re
from functools import cached_property

from casper_jail.readable import Readable
from casper_jail.variables import jailed_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from casper_core.call import Call
    from casper_jail.policy import Policy

_MOST_LINES, _LONGEST_LINE, _LONGEST_COMMAND = 40, 800, 10_000  # so that the search is quick whatever was printed
_DISPLAYING = {"cat", "cd", "git diff", "git grep", "git log", "git show", "grep", "head", "rg", "sed", "tail"}


class Scene:
    """The `output` of a `command` that ran in one of `directories`, and the `signs` to look for in it."""

    def __init__(
        self,
        call: Call,
        policy: Policy,
        output: str,
        signs: Mapping[str, Sequence[str]],
        command: str,
        directories: Sequence[str],
        env: Mapping[str, str] | None,
    ) -> None:
        command = command[:_LONGEST_COMMAND]
        self.policy, self.output, self.signs, self.command = policy, output, signs, command
        entered = re.findall(r"(?:\bcd|\bpushd| -C) +[\"']?([^\s;&|\"')]+)", command)
        visited = [os.path.join(directories[-1], os.path.expanduser(name)) for name in entered if "\0" not in name]
        self.directories = list(dict.fromkeys([*directories[:-1], *visited, directories[-1]]))
        self.env, self.caller = env, call.caller
        self.lines = [line[:_LONGEST_LINE] for line in _complaints(command, output)]
        self.asks = getattr(policy, "asks", False) and call.serves("allow")
        self.withholds = call.settings.harness.withholds

    @cached_property
    def readable(self) -> Readable:
        return Readable(self.policy, programs=True)

    @cached_property
    def is_full(self) -> bool:
        """Whether the jail has the full level. It takes a fork to find out."""
        from casper_jail.entering import probe

        return probe(self.policy) == "full"

    @cached_property
    def inside(self) -> Mapping[str, str]:
        return self.env or jailed_environment(self.policy, dict(os.environ))

    def with_sign(self, kind: str) -> list[int]:
        """The numbers of the lines that show a sign of this `kind`, the last first."""
        pattern = re.compile("|".join(map(re.escape, self.signs[kind])), re.IGNORECASE)
        return [at for at, line in enumerate(self.lines) if pattern.search(line)][::-1][:_MOST_LINES]

    def way_on(self, kind: str, value: str) -> str:
        if kind == "host" and not self.policy.reach and getattr(self.policy, "asks", False):
            return "no grant helps, since casper was started with `--offline`"
        if self.asks:
            return f"ask with `allow {kind}={value}`"
        if getattr(self.policy, "asks", False):  # the standard jail, with no `allow` among its tools
            from casper_core.asking import command_line

            return f"only the user can allow it, with `{command_line({kind: [value]})}`"
        if kind != "host":
            return f"only the user can allow it, with `{kind}` in the `jail` setting"
        return "only the user can allow it" + ("" if self.policy.reach else ', with "reach" in CASPER_JAIL')


def _complaints(command: str, output: str) -> list[str]:
    """The lines that may be a complaint. What a command only displays, such as source code, is none."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\d?>&\d""", "", command)
    programs = re.findall(r"(?:^|[|;&\n(])\s*(git \w+|[^\s|;&(]+)", unquoted)
    if not programs or not _DISPLAYING.issuperset(programs):
        return output.splitlines()
    speakers = "|".join(["\\S*sh", "fatal", "error", "warning", *map(re.escape, programs)])
    return [line for line in output.splitlines() if re.match(f"({speakers}): ", line)]
