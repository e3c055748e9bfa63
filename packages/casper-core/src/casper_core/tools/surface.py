"""The Lua side of a tool's surface: its `screen`, which names a program, or its `surface`, which draws."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from casper_core.errors import Failure
from casper_core.lua.binding import lua54
from casper_core.tools import arguments, shown

if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_core.tools.registry import Tool
    from casper_core.tools.wire import Ending, Picture


def surface_arguments(tool: Tool, given: object) -> dict[str, Any]:
    """The arguments that a surface opens with: checked if they fit the card, and otherwise as they were given."""
    try:
        args = arguments.check(tool.schema(), given)
    except Failure:  # a harness may open a surface itself, with arguments that no card describes
        args = dict(given) if isinstance(given, dict) else {}
    args.pop("answered", None)
    return args


def declared_screen(tool: Tool, args: dict[str, Any], size: Mapping[str, object]) -> dict[str, Any] | None:
    """The program or terminal that the tool's `screen` asks to show, if it asks for one."""
    if not tool.screen:
        return None
    declared = tool.interpreter.values.from_lua(tool.interpreter.run(tool.screen, args, size))
    if not declared:
        return None
    if not isinstance(declared, dict):
        raise Failure(f"the `screen` of `{tool.name}` must return a table")
    return declared


class LuaSurface:
    """A surface that Lua draws, with the function that the tool's `surface` returns."""

    def __init__(self, tool: Tool, args: dict[str, Any], size: Mapping[str, object]) -> None:
        if not tool.surface:
            raise Failure(f"`{tool.name}` has no surface")
        self._interpreter = tool.interpreter
        self._function = tool.interpreter.run(tool.surface, args, size)
        if lua54.lua_type(self._function) != "function":
            raise Failure(f"the `surface` of `{tool.name}` must return a function")

    def step(self, frame: Mapping[str, object]) -> Picture | Ending | None:
        """What the function makes of one frame, or None if it has nothing new."""
        # Lua calls the frame's `event` its `kind`, and a mouse's `kind` its `what`.
        event = {**frame, "what": frame.get("kind"), "kind": frame["event"], "event": None}
        try:
            returned = self._interpreter.values.from_lua(self._interpreter.run(self._function, event))
        except ValueError as error:
            raise Failure(f"the surface returned what cannot be drawn: {error}") from None
        if not isinstance(returned, dict):
            return None
        if returned.get("answered", False) is not False:
            return {"answered": shown.text_of(returned["answered"])}
        if "lines" in returned:
            return {"lines": shown.lines(returned["lines"]), "cursor": returned.get("cursor")}
        return None
