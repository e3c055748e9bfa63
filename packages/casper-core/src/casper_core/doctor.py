"""What loaded, what did not and why, and what this machine offers."""

from __future__ import annotations

import re
import shutil
from typing import TYPE_CHECKING, Any

from casper_core.errors import Failure

if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.distribution import Distribution
    from casper_core.registry import Tool
    from casper_core.runner import Runner

_PROGRAMS = {
    "bash": "runs `shell` commands; without it, sh does",
    "rg": "speeds up `grep`; without it, a built-in search runs",
    "pi": "runs sub-agents",
}


def examine(runner: Runner, distribution: Distribution) -> Iterator[dict[str, Any]]:
    registry = runner.registry
    for file in registry.files:
        yield {"kind": "file", "path": file.path, "state": file.state} | _trouble(file.why)
    for file, why in registry.rejections():
        yield {"kind": "warning", "path": file.path} | _trouble(why)
    runner.begin()
    listed = {tool.name for tool in runner.listed()}
    for tool in registry.tools():
        state = "listed" if tool.name in listed else "off" if runner.settings.is_off(tool.name) else "hidden"
        yield {"kind": "tool", "name": tool.name, "path": tool.file.path, "state": state}
        for why in _doubts(tool):
            yield {"kind": "warning", "name": tool.name, "path": tool.file.path, "why": why}
    for package, directory in distribution.packages.items():
        yield {"kind": "package", "name": package.replace("_", "-")} | _found(directory)
    for program, about in _PROGRAMS.items():
        yield {"kind": "program", "name": program} | _found(shutil.which(program)) | {"why": about}


def _found(path: str | None) -> dict[str, Any]:
    return {"path": path, "state": "found"} if path else {"state": "missing"}


def _trouble(why: str) -> dict[str, Any]:
    line = re.search(r":(\d+): ", why)
    return ({"line": int(line[1])} if line else {}) | ({"why": why} if why else {})


def _doubts(tool: Tool) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
        yield "some model providers take only names of up to 64 letters, digits, `_` and `-`"
    if tool.needs != tool.declared_needs:
        yield "`needs` takes read, write, run or reach, so it is listed as run"
    if not (tool.run or tool.surface or tool.screen):
        yield "it declares no `run`"
    try:
        properties = tool.card()["parameters"].get("properties", {})
    except Failure as error:
        yield f"it is left out: {error}"
        return
    for name, declared in properties.items():
        if not isinstance(declared, dict) or not declared.keys() & {"type", "anyOf", "oneOf", "allOf", "$ref"}:
            yield f"the argument `{name}` has no type, which some model providers reject"
