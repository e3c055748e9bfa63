"""What carries over from one command to the next: a directory, and the changes made to the environment."""

from __future__ import annotations

import os

from casper_core.caller import slot
from casper_core.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

_SET_BY_THE_SHELL = ("_", "PWD", "SHLVL", "CASPER_HOLDER")


def directory(call: Call) -> str:
    return call.caller.shell_directory(call.cwd) or call.cwd


class ShellState:
    """Where the caller's next command starts, and `env` with the caller's changes laid over it."""

    def __init__(self, call: Call, env: dict[str, str]) -> None:
        self._caller = call.caller
        self._slot = slot("shell", os.path.realpath(call.cwd))
        kept = self._caller.recall(self._slot)
        self.directory: str = kept.get("directory", call.cwd)
        changed = env | kept.get("env", {}) | {"PWD": self.directory}
        self.env = {name: value for name, value in changed.items() if value is not None}

        if not _can_enter(lost := self.directory):
            parent = lost
            while parent != "/" and not _can_enter(parent):
                parent = os.path.dirname(parent)
            self.move(parent, None)
            # Running it anyway could be an `rm -rf *` in the wrong place.
            raise Failure(
                f"the shell's directory {lost} no longer exists, so the command was not run. "
                f"The shell is now in {parent}; send the command again if it is right for there."
            )

    def move(self, directory: str, env: dict[str, str] | None) -> None:
        """Keep what one command changed. The rest is read again, since another may have run beside it."""
        names = () if env is None else (env.keys() | self.env.keys()).difference(_SET_BY_THE_SHELL)
        changes = {name: env.get(name) for name in names if env is not None and env.get(name) != self.env.get(name)}
        if "OLDPWD" in changes and directory == self.directory and not changes["OLDPWD"]:
            del changes["OLDPWD"]  # the shell drops one that names no directory
        if not changes and directory == self.directory:
            return
        from casper_core.system.locking import Locked

        with Locked(self._caller.directory()):
            kept = self._caller.recall(self._slot)
            kept["env"] = kept.get("env", {}) | changes
            if directory != self.directory:
                kept["directory"] = directory
            self._caller.keep(self._slot, kept)


def _can_enter(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.X_OK)
