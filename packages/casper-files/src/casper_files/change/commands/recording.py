"""The block around a command: one look at the project before it, and one after.

While it runs, a command has a locked file in the project's `running` folder. What any look finds meanwhile is taken to
be that command's work. So is what is found after its casper was killed, which leaves the file without its lock. All
else is nobody's.
"""

from __future__ import annotations

import marshal
import os
import time

from casper_core.errors import Failure
from casper_core.system import directories, storage
from casper_files.change.commit.inventory import Inventory
from casper_files.change.commit.project import Project, history_directory, holds_home, key_of, root_of, try_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.change.commands.comparing import Found
    from casper_files.change.commit.history import Command

SETTING = "undo_commands"
_TOOLS = {"background": "shell", "terminal": "term"}
_LONGEST_TEXT = 300
_RETRY_NANOSECONDS = 3600 * 10**9  # for a project that was too large
_own: dict[str, Recording] = {}  # the files that this process has locked, which it could lock again


class Recording:
    """A `with` block for one command. Unless `force` is set, it refuses one that it cannot record."""

    def __init__(self, call: Call, text: str, kind: str, force: bool) -> None:
        self._call = call
        self._text = text
        self._kind = kind
        self._force = force
        self._trouble = ""  # why there was no look before it
        self._tops: list[str] = []  # what to look at afterwards
        self._inventory: Inventory | None = None
        self._marker: tuple[str, int] | None = None

    def __enter__(self) -> None:
        call = self._call
        if any(outer._call is call for outer in _own.values()) or not (tops := _tops(call)):
            return
        if holds_home(tops[0]):
            _say_uncovered(call, tops[0], "it holds the home directory")
            return
        self._project = project = Project(key_of(tops[0]))
        self.command: Command = {
            "tool": _TOOLS.get(self._kind, self._kind),
            "command": self._text[:_LONGEST_TEXT],
            "caller": call.caller.key,
            "root": os.path.realpath(call.cwd),
            "policy": call.policy.record() if call.policy else None,
            "began": time.time_ns(),
        }
        try:
            with project:
                inventory = Inventory(project)
                if not inventory.too_large or not 0 <= time.time_ns() - inventory.time < _RETRY_NANOSECONDS:
                    _look(call, project, inventory, tops)
                    if inventory.policy != self.command["policy"]:
                        inventory.policy = self.command["policy"]
                        inventory.save()
                if inventory.too_large:
                    _say_uncovered(call, tops[0], inventory.too_large)
                else:
                    self._mark()
                    self._tops, self._inventory = tops, inventory
        except (Failure, OSError) as error:
            if call.policy:
                from casper_jail.entering import probe

                probe(call.policy)  # if no program can run in this jail, that is the cause to name
            if self._force or self._kind == "job":  # which only waits
                self._tops, self._trouble = tops, _why(error)  # it may mend that, as by making room
                return
            raise Failure(
                f"it was not run, since {_why(error)}, so `undo` could not take it back. "
                "Mend that, or set `force` to run it with no way back"
            ) from None

    def _mark(self) -> None:
        self.command["began"] = began = time.time_ns()
        os.makedirs(folder := f"{self._project.folder}/running", 0o700, exist_ok=True)
        descriptor = os.open(path := f"{folder}/{began}", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            try_lock(descriptor)
            os.write(descriptor, marshal.dumps(self.command))  # type: ignore[arg-type]
            os.utime(f"{self._project.folder}/lock")  # the project is not idle
        except OSError:
            os.close(descriptor)
            storage.remove(path)
            raise
        self._marker, _own[path] = (path, descriptor), self

    def __exit__(self, *_: object) -> None:
        try:
            if self._tops and not self._look_again():
                why = self._trouble or "it removed the history"
                self._call.note(f"(`undo` cannot take back what this changed, since {why})")
        except (Failure, OSError) as error:
            if self._marker:
                self._call.note(f"(what this changed is not in the history yet, since {_why(error)}. Mend that)")
            else:
                self._call.note(f"(`undo` cannot take back what this changed, since {_why(error)})")
        finally:
            if self._marker:
                del _own[self._marker[0]]
                os.close(self._marker[1])

    def _look_again(self) -> bool:
        """Return whether there was an inventory to compare with."""
        call, project, inventory = self._call, self._project, self._inventory
        with project:
            if not (inventory and inventory.is_current()):
                inventory = Inventory(project)
            if not inventory.stamps:
                return False
            found = _look(call, project, inventory, self._tops, self.command)
            if call.policy or inventory.exposed:
                from casper_files.change.commands.jailed import is_exposed

                if inventory.exposed != is_exposed(self._tops[0]):
                    inventory.exposed = not inventory.exposed
                    inventory.save()
            if self._marker:
                storage.remove(self._marker[0])
        if (alone := inventory is self._inventory) and not found:
            return True
        from casper_files.change.commands.reply import tell

        tell(call, self.command, found, alone)
        return True


def catch_up(call: Call) -> str:
    """Record what has changed since the last command, if there was one. Return why that failed, if it did."""
    if not call.settings.values.get(SETTING, True):
        return ""
    project = Project(key_of(root_of(call)))
    try:
        if os.path.exists(f"{project.folder}/inventory"):
            with project:
                if (inventory := Inventory(project)).stamps and _may_look(call, inventory):
                    _look(call, project, inventory, inventory.tops)
    except (Failure, OSError) as error:
        return _why(error)
    return ""


def _may_look(call: Call, inventory: Inventory) -> bool:
    """A jail that cannot see all of the project would find it gone."""
    return not call.policy or (not call.policy.fault and all(map(call.policy.may_write, inventory.tops)))


def running(project: Project) -> list[tuple[str, bool]]:
    """The file of each command that has not been seen to end, oldest first, with whether it still runs."""
    found = []
    for name in storage.names(folder := f"{project.folder}/running"):
        if not (alive := (path := f"{folder}/{name}") in _own):
            descriptor = os.open(path, os.O_RDWR)
            alive = not try_lock(descriptor)
            os.close(descriptor)
        found.append((path, alive))
    return found


def command_in(path: str) -> Command | None:
    if path in _own:  # closing any descriptor of that file would drop the lock
        return _own[path].command
    try:
        command: Command = marshal.loads(storage.read(path))
    except (OSError, ValueError, EOFError):
        return None
    return command if isinstance(command, dict) else None


def _look(
    call: Call,
    project: Project,
    inventory: Inventory,
    tops: list[str],
    ended: Command | None = None,
) -> Found | None:
    """Bring the inventory up to date, and put the difference in the history. The caller holds the project's lock."""
    if call.policy:
        from casper_jail import guard

        guard.check(call.policy)  # what it puts back after a job or a terminal is no change
    others = [] if ended else running(project)
    found = None
    if (suspects := inventory.suspects()) or tops != inventory.tops or inventory.too_large:
        from casper_files.change.commands.comparing import compare

        commands = list(filter(None, (command_in(path) for path, _ in reversed(running(project)))))
        if (command := ended or next(iter(commands), None)) and any(c["caller"] != command["caller"] for c in commands):
            command = {**command, "overlapped": True}
        found = compare(call, project, inventory, tops, suspects, command)
    for path, alive in others:
        if not alive:
            storage.remove(path)
    return found


def _tops(call: Call) -> list[str]:
    """The directories to watch, the project's first. There are none if commands are not recorded, or cannot write."""
    policy = call.policy
    if not call.settings.values.get(SETTING, True) or (policy and (policy.read_only or policy.fault)):
        return []
    root = root_of(call)
    if policy:
        repository = policy.repository
    elif os.path.isfile(pointer := f"{root}/.git") or os.path.islink(pointer):
        from casper_jail.repository import find

        repository = find(root, (), directories.cache())
    else:
        repository = None
    # That of a linked worktree, a submodule, or a subfolder's jail.
    if repository and repository.common and not repository.common.startswith(f"{root}/"):
        return [root, *dict.fromkeys([repository.common, repository.git_directory])]
    return [root]


def _say_uncovered(call: Call, root: str, why: str) -> None:
    name = f"uncovered-{key_of(root)}"
    if not call.caller.recall(name):
        call.note(f"(`undo` cannot take back what commands change in {root}, since {why}. Work in a smaller directory)")
        try:
            call.caller.keep(name, {"why": why})
        except (Failure, OSError):  # then it is said again
            pass


def _why(error: Failure | OSError) -> str:
    if isinstance(error, OSError):
        return f"the history could not be written ({error.filename or history_directory()}: {error.strerror})"
    return f"the project could not be looked at ({error})"
