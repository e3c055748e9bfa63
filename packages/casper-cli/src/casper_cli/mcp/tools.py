"""The registry in MCP's terms: cards as tools, and results as content."""

from __future__ import annotations

from casper_cli.mcp import portable, rpc
from casper_cli.wiring import DISTRIBUTION, open_runner
from casper_core import grants
from casper_core.call import Call
from casper_core.errors import Failure, Refusal
from casper_core.settings import Settings
from casper_core.system import stderr
from casper_core.system.text import clean
from casper_core.tools.denial import sentence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_cli.mcp.rpc import Message
    from casper_core.caller import Caller
    from casper_core.tools.registry import Tool
    from casper_core.tools.wire import Result

_NO_SURFACES = "needs a surface, a part of the person's screen, and MCP has none. They can run it with `casper play`."


class Tools:
    """What the server offers, as its flags ask. `only` names the tools to serve, or is None for all of them."""

    def __init__(self, root: str, caller: Caller, only: list[str] | None, defaults: Settings) -> None:
        self.root = root
        self.caller = caller
        self.only = only
        self.defaults = defaults
        self._seen: object = None
        self.changed()

    def changed(self) -> bool:
        """Whether loading now would differ from loading when this was last asked."""
        before = self._seen
        try:
            settings = Settings.read(self.caller, DISTRIBUTION.settings, self.defaults)
            # The files' text, because a modification time can miss an edit.
            self._seen = (
                settings.values,
                settings.standard and grants.held(self.root, self.caller),
                [(file.path, file.state, file.source) for file in DISTRIBUTION.files(settings)],
            )
        except Refusal:
            self._seen = None
        return self._seen != before

    def instructions(self) -> str:
        """What a client tells its model of the server. Some show nothing else until the model asks for a tool."""
        return clean(
            f"Tools for the files and commands of the project in {self.root}, where relative paths start. "
            "Calls can be sent together: each waits for the edits sent before it, but not for commands."
            + self._about_jail()
        )

    def _about_jail(self) -> str:
        try:
            policy = Call(
                self.root, Settings.read(self.caller, DISTRIBUTION.settings, self.defaults), self.caller
            ).policy
        except (Failure, Refusal):  # which each call will say
            return ""
        return f" {sentence(policy)}" if policy else ""


class Loaded:
    """The declarations, loaded in a worker for one request. An outcome is what `Session.finish` takes."""

    def __init__(self, tools: Tools, give_up: Callable[[Message], object]) -> None:
        self._only = tools.only
        runner = self._runner = open_runner(
            lambda result: give_up(_outcome(result)), tools.root, tools.caller, tools.defaults
        )
        runner.settings.paint = False  # whatever the variable says: nothing here can show it
        runner.has_surfaces = False
        self._index()
        runner.begin()  # which starts the watchdog, so that the call need not

    def _index(self) -> None:
        runner = self._runner
        declared = runner.registry.tools()
        self._listed_as = portable.listed_names([tool.name for tool in declared])
        # Every name under which a call changes files.
        self.changing = [name for tool in declared if tool.needs == "write" for name in self._names(tool)]
        if self._only is not None:
            unwanted = {tool.name: {"off": True} for tool in declared if self._names(tool).isdisjoint(self._only)}
            runner.settings.values["tools"] = runner.settings.values.get("tools", {}) | unwanted

    def call(self, name: str, args: object, answered: str | None, progress: Callable[[str], object] | None) -> Message:
        declared = next((declared for declared, listed in self._listed_as.items() if listed == name), name)
        self._runner.progress = progress
        if self._only is not None and name not in self._only and declared not in self._listed_as:
            return {"refused": (rpc.INVALID_PARAMS, f"no such tool: {name}")}
        try:
            return _outcome(self._runner.run(declared, args, answered))
        except Refusal as error:
            return {"refused": (rpc.INVALID_PARAMS, str(error))}

    def listing(self) -> Message:
        cards = {card["name"]: card for card in self._runner.cards()}
        self._index()  # a listing may declare more
        listing, served = [], set()
        for tool in self._runner.listed():
            card, listed_as = cards.get(clean(tool.name)), self._listed_as.get(tool.name)
            if not card or not listed_as:
                continue
            mended = portable.Mended(card["parameters"])
            if mended.flaws:
                stderr.warn(f"`{tool.name}` is left out: {mended.flaws[0]}")
                continue
            described = {"name": listed_as, "description": card["description"], "inputSchema": mended.schema}
            listing.append(described | {"annotations": _hints(tool)})
            served |= self._names(tool)
        if absent := [name for name in self._only or () if name not in served]:
            why = f"`--tools` names {', '.join(absent)}, which cannot be served; `casper doctor` lists the tools"
            if not listing:
                return {"refused": (rpc.INTERNAL_ERROR, why)}
            stderr.warn(why)
        return {"tools": listing}

    def _names(self, tool: Tool) -> set[str]:
        return {tool.name, self._listed_as.get(tool.name, tool.name)}


def _hints(tool: Tool) -> Message:
    reads = tool.read_only  # a client may then skip its prompt
    return {"readOnlyHint": reads, "destructiveHint": not reads, "openWorldHint": not reads and tool.needs != "write"}


def _outcome(result: Result) -> Message:
    shown = result.get("shown")
    if shown and shown["shown"] == "ask":
        return {"ask": shown, "unanswered": result["said"]}
    if shown and shown["shown"] == "surface":
        return {"stopped": _NO_SURFACES}
    content = [{"type": "text", "text": result["said"]}]
    for image in result.get("images", ()):
        content.append({"type": "image", "data": image["data"], "mimeType": image["media_type"]})
    return {"content": content, "isError": bool(result.get("failed"))}
