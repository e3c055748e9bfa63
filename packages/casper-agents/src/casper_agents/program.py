"""Starting Pi outside the jail, so that it loads nothing that a jailed command could have written."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casper_agents import BRIEF, CHILD, installed, jails, pi_directory, rpc, setting
from casper_agents.exposure import is_exposed
from casper_core.errors import Failure
from casper_core.process.command import capture
from casper_core.process.environment import inherited
from casper_core.process.programs import find_program
from casper_core.system import directories

if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_jail.policy import Policy

_PI_FILES = ("settings.json", "models.json", "auth.json", "mcp.json", "SYSTEM.md", "APPEND_SYSTEM.md")
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./])/[^\s:;,"']+""")


class Pi:
    """How to run Pi for `call`, out of the reach of `policies`. With none, it runs as the user would run it.

    `withheld` are the variables that Pi does not get, and `left_out` the user's extensions that it does not load.
    """

    def __init__(self, call: Call, *policies: Policy | None) -> None:
        self._policies = [policy for policy in policies if policy]
        self.guarded = bool(self._policies)
        self.call = jails.acting_in(call, None)
        given = inherited(self.call)
        self.env = self._safe_variables(given) if self.guarded else given
        self.withheld = {name: value for name, value in given.items() if self.env.get(name) != value}
        self.left_out: list[str] = []
        name, *arguments = setting(call, "command")
        if not (program := find_program(name, self.env.get("PATH", os.defpath))):
            raise Failure(f"cannot start {name}: there is none on PATH outside the project; install Pi for your user")
        self.command = [os.path.abspath(program), *arguments]
        if self.guarded:
            node = find_program("node", self.env["PATH"]) or ""
            files = [f"{pi_directory()}/{name}" for name in _PI_FILES]
            for path in (*self.command, node, *files):
                if path.startswith("/") and self._is_exposed(path):
                    raise Failure(f"Pi needs {path}, which a jailed command can change; move it out of the project")

    def extension_flags(self, chosen: list[str] | None) -> list[str]:
        """The flags that load the extensions at the paths `chosen`, or else all of the user's."""
        home = Path(pi_directory())
        if chosen is None and not (self.guarded and any(map(self._is_exposed, installed.places(home)))):
            return []
        paths = [path for _, path in installed.extensions_in(home)] if chosen is None else chosen
        self.left_out = list(filter(self._is_exposed, paths))
        safe = [path for path in paths if path not in self.left_out] + (installed.BUILT_IN if chosen is None else [])
        return ["--no-extensions", *(word for path in safe for word in ("--extension", path))]

    def ask(self, cwd: str | None, flags: list[str], questions: list[str], seconds: float) -> list[dict[str, Any]]:
        """The answers of a Pi that is started for these questions alone, in the project at `cwd` or in none."""
        if self.guarded or cwd is None:
            cwd, flags = "/", [*(flag for flag in flags if flag != "--approve"), "--no-approve"]
        argv = [*self.command, "--mode", "rpc", "--no-session", "--no-mcp", "--offline", *flags]
        stdin = b"".join(rpc.encode({"type": question}) for question in questions)
        done = capture(self.call, argv, self.env | {CHILD: "catalogue", BRIEF: os.devnull}, cwd, stdin, seconds)
        answers = {event.get("command"): event.get("data") for event in rpc.Decoder().feed(done["out"])}
        if not all(isinstance(answers.get(question), dict) for question in questions):
            raise Failure(f"Pi did not answer{rpc.complaint(done['err'])}")
        return [answers[question] or {} for question in questions]

    def _is_exposed(self, path: str) -> bool:
        return is_exposed(path, *self._policies)

    def _safe_variables(self, given: dict[str, str]) -> dict[str, str]:
        """Those that name no exposed place. Any might name code: NODE_OPTIONS, BASH_ENV, a provider's own."""

        def is_safe(value: str) -> bool:
            paths = [*_ABSOLUTE_PATH.findall(value), *(part for part in value.split(":") if part.startswith("/"))]
            for top in (policy.top for policy in self._policies):  # in a URL, or with a space
                paths += re.findall(rf"{re.escape(top)}/[^\s:]*", value)
            return not any(map(self._is_exposed, paths))

        env = {name: value for name, value in given.items() if name == "PATH" or is_safe(value)}
        entries = given.get("PATH", os.defpath).split(":")
        env["PATH"] = ":".join(entry for entry in entries if entry.startswith("/") and not self._is_exposed(entry))
        if "./" in env.get("NODE_OPTIONS", ""):  # it means the project, and Node would not start without the file
            del env["NODE_OPTIONS"]
        if self._is_exposed(env.get("TMPDIR") or "/tmp"):  # Pi keeps compiled extensions there
            env["TMPDIR"] = directories.make_private(f"{directories.cache()}/agents")
        return env
