"""What a primitive knows about the call that it serves."""

from __future__ import annotations

import os

from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from casper_core.cut import Gap

    T = TypeVar("T")


class Call:
    """One run of a tool: where it runs, for whom, with which settings, and what primitives add to its result."""

    def __init__(self, cwd: str, settings: Settings | None = None, caller: Caller | None = None) -> None:
        self.cwd = cwd
        self.settings = settings or Settings()
        self.caller = caller or Caller.current()
        self.notes: list[str] = []
        self.gaps: list[Gap] = []
        self.longest_wait = 0.0
        # Set by a door that can put a question to the harness.
        self.wonder: Callable[[str, object], object] | None = None
        # Set by a door whose harness follows a running command. It takes each new piece of plain output.
        self.progress: Callable[[str], object] | None = None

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

    def unconfined(self, function: Callable[..., T], *args: object) -> T:
        """`function(call, *args)`, run outside the jail even when this primitive runs inside it.

        It is for casper's own files, which the jail closes. `function` is a module's, and touches no path that the
        project could redirect. Its arguments and result are plain data.
        """
        return function(self, *args)

    def outside_jail(self, act: str) -> None:
        """Fail if the harness asked for a sandbox. Call it before starting a program, writing or connecting."""
        if self.settings.jailed:
            raise Failure(
                f"cannot {act}: the harness asked for a sandbox (CASPER_JAIL), and casper has none. "
                "Set `magi.isolation = false` to run without one."
            )

    def require_readable(self, absolute: str) -> None:
        """Fail if a sandbox was asked for and `absolute` is not beneath the call's directory."""
        if self.settings.jailed:
            root = os.path.realpath(self.cwd)
            if os.path.commonpath([root, os.path.realpath(absolute)]) != root:
                self.outside_jail(f"read {absolute}, which is outside {self.cwd}")
