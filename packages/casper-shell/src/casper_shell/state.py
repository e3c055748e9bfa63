"""What carries over from one command to the next: a directory, changes to the environment, functions and variables."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_shell.manifest import last_directory, state_slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from casper_core.call import Call
    from casper_shell.definitions import Definitions

MOST_CARRIED = 1 << 20  # characters, of the environment's changes, the functions and their variables together
_SET_BY_THE_SHELL = ("_", "PWD", "SHLVL", "CASPER_HOLDER")
_READ_AT_START = ("BASH_ENV", "BASH_FUNC_", "BASHOPTS", "SHELLOPTS", "JAVA_TOOL_OPTIONS")  # a jail adds to the last
_PARTS = ("env", "functions", "variables")


def directory(call: Call) -> str:
    return last_directory(call) or call.cwd


class ShellState:
    """Where the caller's next command starts, and with what. `cwd` puts this one command elsewhere.

    The shell is started in the call's directory with `start_env`, and restores the rest itself. So under a jail, whose
    state is kept apart, nothing that a command left behind takes effect outside. One that `is_alone` takes
    nothing from earlier commands, and leaves nothing for later ones.
    """

    def __init__(self, call: Call, env: dict[str, str], cwd: str = "", is_alone: bool = False) -> None:
        self.call, self.is_alone = call, is_alone
        self._slot = state_slot(call)
        self._borrowed = bool(cwd)
        self.prefix = "" if is_alone else call.settings.values.get("shell_prefix", "")
        self.program = os.path.expanduser(call.settings.values.get("shell_path", ""))
        kept = {} if is_alone else call.caller.recall(self._slot)
        self.next_directory: str = kept.get("directory", call.cwd)
        self.directory = os.path.normpath(call.absolute(cwd)) if cwd else self.next_directory
        self.has_moved = bool(cwd) or "directory" in kept
        self.changes: dict[str, str | None] = kept.get("env", {})  # None for a variable that was unset
        self.functions: dict[str, str] = kept.get("functions", {})  # each as the statement that defines it
        self.variables: dict[str, str] = kept.get("variables", {})  # likewise; these are not exported
        self.extglob: str = kept.get("extglob", "")
        early = {name: value for name, value in self.changes.items() if name.startswith(_READ_AT_START)}
        self.start_env = _without_unset(env | early | {"PWD": call.cwd})
        self.env = _without_unset(env | self.changes)  # what the command sees
        if cwd:
            self._check_cwd(cwd)
        elif self.has_moved:
            self._check_directory()

    def keep(self, command: str, directory: str | None, env: dict[str, str] | None, definitions: list[str]) -> None:
        """Store what `command` changed, going by the parts of its `Report`, and move `next_directory`."""
        if self.is_alone:
            return
        if self._borrowed or not directory:
            directory = self.next_directory
        changes: dict[str, Any] = {"directory": directory} if directory != self.next_directory else {}
        if env is not None:
            moved = bool(changes)
            if definitions or self.functions:
                from casper_shell.definitions import Definitions

                now = Definitions(definitions, self.start_env)
                changes |= self._definition_changes(command, now)
                env = env | now.in_environment
            if self.call.policy and self.call.policy.reach is not True:  # each command has a proxy of its own
                from casper_jail.network.variables import without_proxy

                env = without_proxy(env, self.env)
            changes["env"] = self._env_changes(env, moved)
        if any(changes.values()):
            self._store(changes)
        self.next_directory = directory

    def _definition_changes(self, command: str, now: Definitions) -> dict[str, object]:
        functions = _differences(self.functions, now.functions)
        variables = now.needed_variables(command, self.variables, defined=any(functions.values()))
        changes: dict[str, object] = {"functions": functions, "variables": _differences(self.variables, variables)}
        if now.functions and now.extglob != self.extglob:
            changes["extglob"] = now.extglob
        return changes

    def _env_changes(self, env: dict[str, str], moved: bool) -> dict[str, str | None]:
        changes = _differences(self.env, env)
        if not moved and (self._borrowed or not env.get("OLDPWD")):  # the shell drops one that names no directory
            changes.pop("OLDPWD", None)
        return {name: value for name, value in changes.items() if _is_the_commands(name)}

    def _store(self, changes: dict[str, Any]) -> None:
        """Lay `changes` over the state as it is now, since another command may have run beside this one."""
        from casper_core.system.locking import Locked

        caller = self.call.caller
        with Locked(caller.directory()):
            before = caller.recall(self._slot)
            kept = before | changes | {part: before.get(part, {}) | changes.get(part, {}) for part in _PARTS}
            kept["functions"], kept["variables"] = _without_unset(kept["functions"]), _without_unset(kept["variables"])
            if dropped := _drop_largest(kept):
                names = ", ".join(dropped[:5]) + (f" and {len(dropped) - 5} more" if dropped[5:] else "")
                self.call.note(f"(not carried over, to stay within {MOST_CARRIED >> 20} MiB: {names})")
            caller.keep(self._slot, kept)

    def _check_cwd(self, cwd: str) -> None:
        beside = os.path.normpath(os.path.join(self.next_directory, os.path.expanduser(cwd)))
        is_beside = beside != self.directory and self._nearest(beside) == beside
        if self._nearest(self.directory) != self.directory:
            hint = f". It starts at {self.call.cwd}, as file paths do; did you mean {beside}?" if is_beside else ""
            raise Failure(f"nothing was run: `cwd` is not a directory that can be entered: {self.directory}{hint}")
        if is_beside:
            self.call.note(f"(`cwd` was taken as {self.directory}, though the shell is in {self.next_directory})")

    def _check_directory(self) -> None:
        if (parent := self._nearest(self.directory)) != self.directory:
            self._store({"directory": parent})
            # Running it anyway could be an `rm -rf *` in the wrong place.
            raise Failure(
                f"the shell's directory {self.directory} no longer exists, so the command was not run. "
                f"The shell is now in {parent}; send the command again if it is right for there."
            )

    def _nearest(self, path: str) -> str:
        """The nearest directory at or above `path` that a command can enter. A jail has a /tmp of its own."""
        if not self.call.policy:
            return _nearest_directory(self.call, path)
        from casper_core.process.confined import confined

        return confined(self.call, _nearest_directory, path)


def _nearest_directory(call: Call, path: str) -> str:
    while path != "/" and not (os.path.isdir(path) and os.access(path, os.X_OK)):
        path = os.path.dirname(path)
    return path


def _is_the_commands(variable: str) -> bool:
    """Whether a change to `variable` can be a command's doing. The shell passes one such as `a.b` on unseen."""
    if variable in _SET_BY_THE_SHELL or variable.startswith("__casper_"):
        return False
    return variable.isidentifier() or variable.startswith("BASH_FUNC_")


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    """The entries of `after` that are new or changed, and None for each that has gone."""
    return {name: after.get(name) for name in (*before, *after) if before.get(name) != after.get(name)}


def _without_unset(values: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in values.items() if value is not None}


def _drop_largest(kept: dict[str, Any]) -> list[str]:
    """Remove the largest entries until the rest fit, and return their names."""
    sizes = sorted((len(name) + len(text or ""), part, name) for part in _PARTS for name, text in kept[part].items())
    total = sum(size for size, _, _ in sizes)
    dropped = []
    while total > MOST_CARRIED:
        size, part, name = sizes.pop()
        del kept[part][name]
        dropped.append(name)
        total -= size
    return dropped
