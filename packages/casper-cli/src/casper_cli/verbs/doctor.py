"""`casper doctor`: what loaded, what did not and why, and what this machine offers."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from casper_cli.wiring import DISTRIBUTION, open_runner
from casper_core.process.programs import find_program

if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_cli.door import Door
    from casper_core.runner import Runner
    from casper_core.tools.registry import Tool

_PROGRAMS = {
    "bash": "runs `shell` commands; without it, sh does",
    "rg": "speeds up `grep`; without it, a built-in search runs",
    "pi": "runs sub-agents",
}
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")


def main(door: Door) -> list[dict[str, Any]]:
    return list(_findings(open_runner()))


def _findings(runner: Runner) -> Iterator[dict[str, Any]]:
    schemas = {card["name"]: card["parameters"] for card in runner.cards()}
    registry = runner.registry
    for file in registry.files:
        yield {"kind": "file", "path": file.path, "state": file.state} | _reason(file.why)
    for file, why in registry.rejections():
        yield {"kind": "warning", "path": file.path} | _reason(why)
    for tool in registry.tools():
        state = "listed" if tool.name in schemas else "off" if runner.settings.is_off(tool.name) else "hidden"
        yield {"kind": "tool", "name": tool.name, "path": tool.file.path, "state": state}
        left_out = [f"it is left out: {runner.left_out[tool.name]}"] if tool.name in runner.left_out else []
        for why in (*left_out, *_tool_warnings(tool), *_schema_warnings(schemas.get(tool.name, {}))):
            yield {"kind": "warning", "name": tool.name, "path": tool.file.path, "why": why}
    for package, directory in DISTRIBUTION.packages.items():
        yield {"kind": "package", "name": package.replace("_", "-")} | _found(directory)
    for program, about in _PROGRAMS.items():
        yield {"kind": "program", "name": program} | _found(find_program(program)) | {"why": about}


def _found(path: str | None) -> dict[str, Any]:
    return {"path": path, "state": "found"} if path else {"state": "missing"}


def _reason(why: str) -> dict[str, Any]:
    """The fields for a message, with the line that it names, such as 3 in "a.lua:3: unexpected symbol"."""
    line = re.search(r":(\d+): ", why)
    return ({"line": int(line[1])} if line else {}) | ({"why": why} if why else {})


def _tool_warnings(tool: Tool) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
        yield "some model providers take only names of up to 64 letters, digits, `_` and `-`"
    if tool.needs != tool.declared_needs:
        yield "`needs` takes read, write, run or reach, so it is listed as run"
    if not (tool.run or tool.surface or tool.screen):
        yield "it declares no `run`"


def _schema_warnings(schema: dict[str, Any]) -> Iterator[str]:
    for name, declared in schema.get("properties", {}).items():
        kind = declared.get("type")
        flaws = {
            "has no type": not declared.keys() & {"type", "anyOf", "oneOf", "allOf", "$ref"},
            f"has the type `{kind}`": isinstance(kind, str) and kind not in _TYPES,
            "is an array without `items`": kind == "array" and "items" not in declared,
            "has a `required` flag in place of a name in the list": isinstance(declared.get("required"), bool),
        }
        for flaw in filter(flaws.get, flaws):
            yield f"the argument `{name}` {flaw}, which some model providers reject"
