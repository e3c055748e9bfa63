"""What a primitive knows about the call that it serves."""

from __future__ import annotations

import os

from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.manifest import Manifest
from casper_core.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager
    from typing import Any, TypeVar

    from casper_core.cut import Gap
    from casper_core.manifest import CommandKind
    from casper_jail.policy import Policy

    T = TypeVar("T")


class Call:
    """One run of a tool: where it runs, for whom, with which settings, and what primitives add to its result."""

    # Set in a fork that has entered the jail: it sends the parent one of the manifest's `requests`.
    ask_parent: Callable[[Callable[..., Any], tuple[object, ...]], Any] | None = None

    def __init__(
        self, cwd: str, settings: Settings | None = None, caller: Caller | None = None, manifest: Manifest | None = None
    ) -> None:
        self.manifest = manifest or Manifest()
        self.cwd = cwd
        self.settings = settings or Settings()
        self.caller = caller or Caller.current()
        self.notes: list[str] = []
        self.explained = False  # what the jail denied has been looked for
        self.gaps: list[Gap] = []
        self.longest_wait = 0.0
        self.changing = False  # the running primitive has begun to change files
        self.changed = False  # a primitive has changed files, and succeeded
        self._policy: Policy | None = None
        self.keeps_fork = False  # whoever sets this calls `leave_jail` in the end
        self.fork: Any = None  # the `JailedFork` that waits inside the jail for the next primitive
        self.reader: Any = None  # the same, in a jail that only reads the project
        self.serves: Callable[[str], bool] = lambda tool: False  # the runner knows, once the declarations have loaded
        # Set by a door that can put a question to the harness.
        self.wonder: Callable[[str, object], object] | None = None
        # Set by a door whose harness follows a running command. It takes each new piece of plain output.
        self.progress: Callable[[str], object] | None = None

    @property
    def policy(self) -> Policy | None:
        """The jail that this call acts in, if one was asked for."""
        if self.settings.jailed and not self._policy:
            from casper_core.jail import CallPolicy

            self._policy = CallPolicy.asked_for(self.settings, self.cwd, self.caller)
        return self._policy

    def absolute(self, path: str) -> str:
        """`path` with `~` expanded, from the call's directory. Links and `..` are left to the kernel."""
        if "\0" in path:
            raise Failure("a path cannot hold a NUL character")
        return os.path.join(self.cwd, os.path.expanduser(path))

    def note(self, text: str) -> None:
        """Add a line to what the tool says, whatever the tool does with the primitive's result."""
        if text not in self.notes:
            self.notes.append(text)

    def may_wait(self, seconds: float) -> None:
        """Declare a wait that was asked for, so that the call is not taken to be stuck."""
        self.longest_wait = max(self.longest_wait, seconds)
        if Call.ask_parent:
            self.unconfined(Call.may_wait, seconds)

    def will_change(self) -> None:
        """Declare that files are about to change, so that no time limit reports the call as failed."""
        self.changing = True
        if Call.ask_parent:
            self.unconfined(Call.will_change)

    def unconfined(self, function: Callable[..., T], *args: object) -> T:
        """`function(call, *args)`, run outside the jail even when this primitive runs inside it.

        It is for casper's own files, which the jail closes. `function` must be among a manifest's `requests`. Its
        arguments and result are plain data.
        """
        result: T = Call.ask_parent(function, args) if Call.ask_parent else function(self, *args)
        return result

    def around_command(self, text: str, kind: CommandKind, force: bool = False) -> AbstractContextManager[None]:
        """A `with` block in which one of the caller's commands runs, for every package's hook to see."""
        return _Nested([hook(self, text, kind, force) for hook in self.manifest.around_command])

    def command_directory(self) -> str | None:
        """Where the caller's commands have moved to, if they have."""
        return next(filter(None, (hook(self) for hook in self.manifest.command_directory)), None)

    def act_in(self, policy: Policy | None) -> Policy | None:
        """Take `policy` as this call's jail, and return the one before."""
        before, self._policy = self._policy, policy
        return before

    def leave_jail(self) -> None:
        """End the forks that wait inside the jail. The next primitive enters anew, and meets the jail as it is then."""
        forks, self.fork, self.reader = (self.fork, self.reader), None, None
        for fork in filter(None, forks):
            fork.end()

    def require_unjailed(self, act: str) -> None:
        """Fail under a jail. It is for what no jail can hold, such as a request to another program."""
        if self.settings.jailed:
            advice = self.settings.harness.unjail
            raise Failure(f"cannot {act}: that would reach outside the jail. To allow it, {advice}")

    def enter_fork(self, policy: Policy) -> None:
        """Become the copy of this call in a fork that has entered `policy`."""
        self._policy = policy
        self.wonder = self.progress = self.fork = self.reader = None


class _Nested:
    """Several `with` blocks, one inside the next. contextlib takes too long to import."""

    def __init__(self, blocks: list[AbstractContextManager[object]]) -> None:
        self._blocks = blocks
        self._entered: list[AbstractContextManager[object]] = []

    def __enter__(self) -> None:
        try:
            for block in self._blocks:
                block.__enter__()
                self._entered.append(block)
        except BaseException as error:
            self.__exit__(type(error), error, error.__traceback__)
            raise

    def __exit__(self, *error: Any) -> None:
        if self._entered:
            try:
                self._entered.pop().__exit__(*error)
            finally:
                self.__exit__(*error)
