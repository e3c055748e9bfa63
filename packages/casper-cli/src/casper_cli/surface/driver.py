"""One tool's surface, of either kind, from its `open` to its end."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from casper_cli.surface import frames
from casper_core.errors import Failure
from casper_core.lua.binding import lua54
from casper_core.tools import arguments, shown

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_cli.surface.frames import Frame, Line
    from casper_core.lua.interpreter import Interpreter
    from casper_core.runner import Runner


class Surface(Protocol):
    def step(self, frame: Frame) -> dict[str, Any] | None:
        """`{lines, cursor}` to draw, `{answered}` to end, or None with nothing new."""


class Driver:
    """Gives each frame exactly one reply, which fits the size granted."""

    def __init__(self, runner: Runner, name: str, wonder: Callable[[str, object], object]) -> None:
        self._runner = runner
        self._tool = runner.find(name)
        self._call = runner.begin()
        self._call.wonder = wonder
        self._surface: Surface | None = None
        self._rows = self._cols = 0
        self._lines: list[Line] = []
        self._cursor: object = None
        self._draw = frames.draw([], None, 0, 0)

    def reply(self, frame: Frame) -> Frame:
        resized = "rows" in frame
        if resized:
            self._rows, self._cols = frame["rows"], frame["cols"]
        if frame["event"] == "open":
            args = frame.pop("args")
            if self._surface:
                frame["event"] = "resize"
            else:
                self._surface = self._open(args, {key: frame[key] for key in ("rows", "cols", "holds")})
        picture = self._surface.step(frame) if self._surface else None
        if picture and "answered" in picture:
            return frames.done(picture["answered"])
        if picture:
            self._lines, self._cursor = picture["lines"], picture["cursor"]
        if picture or resized:
            self._draw = frames.draw(self._lines, self._cursor, self._rows, self._cols)
        return self._draw

    def _open(self, given: object, size: dict[str, Any]) -> Surface:
        tool, interpreter = self._tool, self._runner.registry.interpreter
        try:
            args = arguments.check(tool.schema(), given)
        except Failure:  # a harness may open a surface itself, with arguments that no card describes
            args = dict(given) if isinstance(given, dict) else {}
        args.pop("answered", None)
        if tool.screen and (declared := interpreter.values.from_lua(interpreter.run(tool.screen, args, size))):
            if not isinstance(declared, dict):
                raise Failure(f"the `screen` of `{tool.name}` must return a table")
            from casper_cli.terminals.view import View

            return View(self._call, declared, size["rows"], size["cols"])
        if not tool.surface:
            raise Failure(f"`{tool.name}` has no surface")
        function = interpreter.run(tool.surface, args, size)
        if lua54.lua_type(function) != "function":
            raise Failure(f"the `surface` of `{tool.name}` must return a function")
        return _Drawn(interpreter, function)


class _Drawn:
    """A surface that Lua draws."""

    def __init__(self, interpreter: Interpreter, function: object) -> None:
        self._interpreter = interpreter
        self._function = function

    def step(self, frame: Frame) -> dict[str, Any] | None:
        event = frame | {"what": frame.get("kind"), "kind": frame["event"], "event": None}
        try:
            picture = self._interpreter.values.from_lua(self._interpreter.run(self._function, event))
        except ValueError as error:
            raise Failure(f"the surface returned what cannot be drawn: {error}") from None
        if not isinstance(picture, dict):
            return None
        if picture.get("answered", False) is not False:
            return {"answered": shown.text_of(picture["answered"])}
        return {"lines": shown.lines(picture["lines"]), "cursor": picture.get("cursor")} if "lines" in picture else None
