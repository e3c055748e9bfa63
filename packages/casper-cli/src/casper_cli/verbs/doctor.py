"""`casper doctor`: what loaded, what did not and why, and what this machine offers."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from casper_cli.allowances import allowances
from casper_cli.mcp import portable
from casper_cli.verbs.jail import doctor_rows
from casper_cli.wiring import DISTRIBUTION, open_runner
from casper_core.process.programs import find_program
from casper_core.tools.layers import File
from casper_core.tools.registry import Registry

if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_cli.door import Door
    from casper_core.runner import Runner
    from casper_core.tools.registry import Tool


def main(door: Door) -> list[dict[str, Any]]:
    return list(_findings(open_runner()))


def _findings(runner: Runner) -> Iterator[dict[str, Any]]:
    schemas = {card["name"]: card["parameters"] for card in runner.cards()}
    registry = runner.registry
    for file in registry.files:
        if file.state != "fallback":
            yield {"kind": "file", "path": file.path, "state": file.state} | _reason(file.why)
    yield from _hidden_by_copy(runner)
    for file, why in registry.rejections():
        yield {"kind": "warning", "path": file.path} | _reason(why)
    listed_as = portable.listed_names([tool.name for tool in registry.tools()])
    for tool in registry.tools():
        state = "listed" if tool.name in schemas else "off" if runner.settings.is_off(tool.name) else "hidden"
        yield {"kind": "tool", "name": tool.name, "path": tool.file.path, "state": state}
        left_out = [f"it is left out: {runner.left_out[tool.name]}"] if tool.name in runner.left_out else []
        fields = [_unknown_field(*each) for each in registry.unknown_fields(tool.name).items()]
        rejected = _provider_warnings(tool.name, listed_as.get(tool.name), schemas.get(tool.name, {}))
        for why in (*left_out, *fields, *_tool_warnings(tool), *rejected):
            yield {"kind": "warning", "name": tool.name, "path": tool.file.path, "why": why}
    for package, directory in DISTRIBUTION.packages.items():
        yield {"kind": "package", "name": package.replace("_", "-")} | _found(directory)
    for program, about in DISTRIBUTION.programs.items():
        yield {"kind": "program", "name": program} | _found(find_program(program)) | {"why": about}
    for rows in DISTRIBUTION.doctor:
        yield from rows(runner.begin())
    yield from doctor_rows(runner.settings, runner.cwd, runner.caller)
    yield from allowances(runner.settings, runner.cwd, runner.caller)


def _hidden_by_copy(runner: Runner) -> Iterator[dict[str, Any]]:
    """A warning if the user's tools.lua lacks tools or arguments of the shipped one, as after an upgrade."""
    files = runner.registry.files
    if not (copy := next((before for before, file in pairwise(files) if file.state == "fallback"), None)):
        return
    shipped = Registry([File(DISTRIBUTION.tools, cached=True)], DISTRIBUTION.primitives, runner.begin())
    hidden = []
    for tool in shipped.tools():
        if not (own := runner.registry.find(tool.name)):
            hidden.append(f"`{tool.name}`")
        elif own.file is copy and tool.name not in runner.left_out:
            has = own.schema().get("properties", {})
            hidden += [f"`{tool.name} {name}`" for name in tool.schema().get("properties", {}) if name not in has]
    if hidden:
        advice = "to get them, delete it and keep your own changes in after/plugin/"
        yield {"kind": "warning", "path": copy.path, "why": f"this copy hides {', '.join(hidden)}; {advice}"}


def _unknown_field(field: str, near: str | None) -> str:
    return f"its field `{field}` means nothing to casper" + (f"; did you mean `{near}`?" if near else "")


def _found(path: str | None) -> dict[str, Any]:
    return {"path": path, "state": "found"} if path else {"state": "missing"}


def _reason(why: str) -> dict[str, Any]:
    """The fields for a message, with the line that it names, such as 3 in "a.lua:3: unexpected symbol"."""
    line = re.search(r":(\d+): ", why)
    return ({"line": int(line[1])} if line else {}) | ({"why": why} if why else {})


def _tool_warnings(tool: Tool) -> Iterator[str]:
    if tool.needs != tool.declared_needs:
        yield "`needs` takes read, write, run or reach, so it is listed as run"
    if not (tool.run or tool.surface or tool.screen):
        yield "it declares no `run`"


def _provider_warnings(name: str, listed_as: str | None, schema: dict[str, Any]) -> Iterator[str]:
    """What model providers reject in a tool, and what `casper mcp` does about it."""
    if listed_as != name:
        done = f"lists it as `{listed_as}`" if listed_as else "leaves it out, having no such name free for it"
        yield f"some model providers take only names of up to 64 letters, digits, `_` and `-`, so `casper mcp` {done}"
    mended = portable.Mended(schema)
    for flaw in mended.flaws:
        yield f"`casper mcp` leaves it out, since model providers reject this: {flaw}"
    for mend in mended.mends:
        yield f"`casper mcp` mends what some model providers reject: {mend}"
