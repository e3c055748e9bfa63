"""The path that every door takes: settings, registry, arguments checked, tool, cut."""

from __future__ import annotations

import os

from casper_core.call import Call
from casper_core.caller import slot
from casper_core.errors import Failure, Refusal
from casper_core.lua.alarm import Overdue, Stuck
from casper_core.settings import Settings, nearest
from casper_core.tools.layers import File
from casper_core.tools.registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.caller import Caller
    from casper_core.process.ahead import Ahead
    from casper_core.tools.distribution import Distribution
    from casper_core.tools.jail_notes import Report
    from casper_core.tools.registry import Tool
    from casper_core.tools.wire import Card, Result, SurfaceRequest

SCREEN_TICK = 33
_SURFACE_ROWS = 16


class Runner:
    """The declarations as they are now, loaded for one caller.

    `give_up` is called on another thread when a tool is stuck beyond recall. It sends the result that it is given,
    and ends the process.
    """

    def __init__(
        self,
        distribution: Distribution,
        settings: Settings,
        caller: Caller,
        cwd: str,
        give_up: Callable[[Result], object] | None = None,
    ) -> None:
        self.settings = settings
        self.caller = caller
        self.cwd = cwd
        self.give_up = give_up
        self._distribution = distribution
        self.progress: Callable[[str], object] | None = None  # for each call's `progress`
        self.has_surfaces = True  # whether the harness can lend a part of the person's screen
        self._running = ""  # the name of the tool
        self._ahead: Ahead | None = None
        self.left_out: dict[str, str] = {}  # the tools whose cards could not be made, and why
        files = [File(path, cached=True) for path in settings.harness.declarations] + distribution.files(settings)
        self.registry = Registry(files, distribution.primitives, Call(cwd, settings, caller, distribution))
        for warning in self.registry.warnings():
            _warn(warning)
        # A tool that is declared under a second name takes that name for itself.
        self._aliases = {
            alias: name for alias, name in settings.harness.aliases.items() if not self.registry.find(alias)
        }
        if not self.registry.warnings():  # or the tool may be in a file that did not load
            self._refuse_misspelt_tools()

    def _refuse_misspelt_tools(self) -> None:
        named = self.settings.values.get("tools", {})
        for name in named:
            if not self.settings.is_off(name) or name in self._aliases or self.registry.find(name):
                continue
            if near := nearest(name, (tool.name for tool in self.listed() if tool.name not in named)):
                raise Refusal(f"the setting `tools` turns off `{name}`, which is no tool (did you mean {near}?)")

    def listed(self) -> list[Tool]:
        """The tools that a model is told of."""
        return [tool for tool in self.registry.tools() if self._serves(tool)]

    def _serves(self, tool: Tool | None) -> bool:
        if not tool or tool.hidden or (tool.needs_a_person and not self.has_surfaces):
            return False
        return self.settings.is_listed(tool.name)

    def cards(self) -> list[Card]:
        """The cards of the listed tools. One that cannot be made is left out, with a warning."""
        self.begin()
        known = self.registry.warnings()
        self.registry.declare_later()
        for warning in self.registry.warnings():
            if warning not in known:
                _warn(warning)
        cards = []
        for tool in self.listed():
            try:
                cards += [tool.card()] if tool.is_listed() else []
            except Failure as error:
                self.left_out[tool.name] = str(error)
                _warn(f"`{tool.name}` is left out: {error}")
            except Stuck as error:
                self.registry.drop(tool.file, f"the description of `{tool.name}` {error}")
                _warn(tool.file.why)
                return self.cards()
        for alias, name in self._aliases.items():
            if self.settings.is_off(alias):
                cards = [card for card in cards if card["name"] != name]
            elif self.settings.is_listed(alias):
                cards += [card | {"name": alias} for card in cards if card["name"] == name]
        return cards

    def find(self, name: str) -> Tool:
        first = self._aliases.get(name, name)
        names = [first, *(alias for alias in self._aliases if self._aliases[alias] == first)]
        if not self.settings.is_off(first):
            self.registry.declare_later(first)
        tool = self.registry.find(first)
        if not tool or any(map(self.settings.is_off, names)):
            raise self._no_such_tool(name)
        return tool

    def _no_such_tool(self, name: str) -> Refusal:
        near = nearest(name, (tool.name for tool in self.listed() if tool.name != name))
        return Refusal(f"no such tool: {name}" + (f" (did you mean {near}?)" if near else ""))

    def begin(self, name: str = "") -> Call:
        """A new call, which primitives then serve. From here on, a stuck tool leads to `give_up`."""
        call = Call(self.cwd, self.settings, self.caller, self._distribution)
        call.progress = self.progress
        call.serves = lambda name: self._serves(self.registry.find(name))
        self.registry.interpreter.serve(call)
        self._running = name
        if give_up := self.give_up:
            self.registry.interpreter.alarm.watch(
                lambda why: give_up(_failure(self.registry.interpreter.call, f"`{self._running}` {why}"))
            )
        return call

    def run(self, name: str, args: object, answered: str | None = None) -> Result:
        """The result of one call. A tool that is not there is a Refusal, and any other fault a failed result."""
        tool = self.find(name)
        if tool.hidden:
            raise self._no_such_tool(name)
        call = self.begin(name)
        call.keeps_fork = True
        entered_ahead = self._ahead and self._ahead.hand_to(call)
        try:
            return self._result(call, tool, name, args, answered)
        finally:
            call.keeps_fork = False
            if not entered_ahead:
                call.leave_jail()

    def enter_ahead(self, comes_within: Callable[[float], bool]) -> None:
        """Enter the jail for a call that has yet to come. `close` must follow, which is best done after the reply."""
        if not comes_within(0):
            from casper_core.process.ahead import Ahead

            self._ahead = Ahead(self.begin(), comes_within)

    def close(self) -> None:
        self.registry.interpreter.call.leave_jail()

    def _result(self, call: Call, tool: Tool, name: str, args: object, answered: str | None) -> Result:
        from casper_core.tools import results

        report = _jail_report(call, tool, args) if self.settings.jailed else None
        try:
            result = self._run(call, tool, args, answered)
        except Failure as error:
            # A plugin may mean to fail after a change. A limit on time, or a strict tool's own fault, does not.
            unmeant = isinstance(error, Overdue) or tool.strict
            result = _failure(call, str(error)) if unmeant else {"said": str(error), "failed": True}
        except ValueError as error:
            result = _failure(call, f"{tool.file.path}: `{name}` returned what cannot be sent: {error}")
        if report:
            result = report.add_to(result)
        if self.settings.jailed and result.get("failed"):
            from casper_core.tools.denial import explain

            explain(call, result["said"])
        if results.is_suspended(result):
            return results.finish(call, result)
        self._mention_fallback(call)
        result = results.finish(call, result)
        self.settings.harness.finish(result, name, args, tool.needs)
        return result

    def _mention_fallback(self, call: Call) -> None:
        """Tell each caller once if the shipped tools.lua stands in for theirs, since a harness may discard stderr."""
        files = self.registry.files
        why = next((files[at - 1].why for at, file in enumerate(files) if file.fallback and file.source), None)
        if why and self.caller.recall("fallback") != {"why": why}:
            call.note(f"(casper is using its own tools, because the user's did not load: {why})")
            try:
                self.caller.keep("fallback", {"why": why})
            except (OSError, Failure):  # then it is said again
                pass

    def _run(self, call: Call, tool: Tool, args: object, answered: str | None) -> Result:
        from casper_core.tools import arguments, results

        checked = arguments.verbatim(tool.schema(), args) if tool.verbatim else _checked(call, tool, args, answered)
        if not os.path.isdir(call.cwd):
            raise Failure(f"the call's `cwd` is not a directory: {call.cwd}")
        if call.settings.standard and call.policy and call.policy.fault:
            raise Failure(call.policy.fault)
        for hook in call.manifest.before_call:
            hook(call)

        interpreter = self.registry.interpreter
        tick = SCREEN_TICK if tool.screen else None
        if tool.run:
            result = results.from_tool(interpreter.run(tool.run, checked), interpreter.values, call, tick)
        elif not (tool.surface or tool.screen):
            raise Failure(f"{tool.file.path}: `{tool.name}` declares no `run`")
        elif answered is None:
            request: SurfaceRequest = {"shown": "surface", "rows": _SURFACE_ROWS, "about": tool.name}
            if tick:
                request["tick"] = tick
            result = {"said": "", "shown": request}
        else:
            result = {"said": ""}

        kind = result["shown"]["shown"] if "shown" in result else None
        if kind == "surface":
            self._save_surface_context(call, tool)
        elif kind != "ask" and answered is not None and not result["said"]:
            result["said"] = answered or "done"  # a resumed call must say something
        return result

    def _save_surface_context(self, call: Call, tool: Tool) -> None:
        """Store the call's directory and settings, because the harness may spawn the surface with neither."""
        settings = call.settings
        context = {"cwd": call.cwd, "settings": settings.values, "profile": settings.profile}
        try:
            self.caller.keep(slot("surface", tool.name), context | {"harness": settings.harness.name})
        except OSError as error:
            raise Failure(f"cannot keep this call's state for its surface: {error}") from None


def _checked(call: Call, tool: Tool, args: object, answered: str | None) -> dict[str, object]:
    from casper_core.tools import arguments

    schema = tool.schema()
    checked = arguments.check(schema, args)
    checked.pop("answered", None)  # or the model could answer its own question
    if call.settings.literal_paths:
        from casper_core.tools import literal

        literal.check(call, tool.needs, schema.get("properties", {}), args, checked)
    if tool.strict:
        arguments.report_unknown(call, tool.name, tool.needs in ("write", "run"), schema, checked)
    if answered is not None:
        checked["answered"] = answered
    return checked


def _failure(call: Call, why: str) -> Result:
    """The result of a tool that went wrong. `failed` always means that no file was changed."""
    if call.changed:
        return {"said": f"The files were changed, but the reply could not be made: {why}"}
    return {"said": why, "failed": True}


def _jail_report(call: Call, tool: Tool, args: object) -> Report | None:
    from casper_core.tools.jail_notes import Report

    try:
        return Report(call, call.policy, tool.needs, args) if call.policy else None
    except Failure:  # a profile that cannot be met, which each primitive that needs it will say
        return None


def _warn(text: str) -> None:
    from casper_core.system import stderr

    stderr.warn(text)
