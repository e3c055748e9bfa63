"""One tool's surface, drawn by Lua or by a program in a terminal, from its `open` to its end."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from casper_cli.surface import frames
from casper_core.tools.surface import LuaSurface, declared_screen, surface_arguments

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.call import Call
    from casper_core.runner import Runner
    from casper_core.tools.frames import Input, Reply, Size
    from casper_core.tools.wire import Ending, Picture


class Surface(Protocol):
    """Whatever turns frames into pictures."""

    def step(self, frame: Input) -> Picture | Ending | None:
        """A picture to draw, the surface's ending, or None if there is nothing new."""


class Driver:
    """A tool's surface as the harness sees it: each frame gets exactly one reply, which fits the size granted.

    `wonder` puts a question to the harness. `open_terminal` shows what a tool's `screen` returned, in rows and columns.
    """

    def __init__(
        self,
        runner: Runner,
        name: str,
        wonder: Callable[[str, object], object],
        open_terminal: Callable[[Call, dict[str, Any], int, int], Surface],
    ) -> None:
        self._tool = runner.find(name)
        self._call = runner.begin(name)
        self._call.wonder = wonder
        self._open_terminal = open_terminal
        self._surface: Surface | None = None
        self._size: Size = {"rows": 0, "cols": 0, "holds": False}
        self._picture: Picture = {"lines": [], "cursor": None}
        self._draw = frames.draw([], None, 0, 0)

    def reply(self, frame: Input) -> Reply:
        if frame["event"] == "open" or frame["event"] == "resize":
            self._size = {"rows": frame["rows"], "cols": frame["cols"], "holds": frame["holds"]}
        if frame["event"] == "open":
            if self._surface:
                frame = {"event": "resize", **self._size}
            else:
                self._surface = self._open(frame.pop("args"))
        outcome = self._surface.step(frame) if self._surface else None
        if outcome is not None:
            if "answered" in outcome:
                return frames.done(outcome["answered"])
            self._picture = outcome
        if outcome or frame["event"] in ("open", "resize"):
            picture, size = self._picture, self._size
            self._draw = frames.draw(picture["lines"], picture["cursor"], size["rows"], size["cols"])
        return self._draw

    def _open(self, given: object) -> Surface:
        args = surface_arguments(self._tool, given)
        if declared := declared_screen(self._tool, args, self._size):
            return self._open_terminal(self._call, declared, self._size["rows"], self._size["cols"])
        return LuaSurface(self._tool, args, self._size)
