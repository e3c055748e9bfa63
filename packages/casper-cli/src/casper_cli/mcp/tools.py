"""The registry in MCP's terms: cards as tools, and results as content."""

from __future__ import annotations

from casper_cli.mcp import rpc
from casper_cli.wiring import DISTRIBUTION, open_runner
from casper_core.errors import Refusal
from casper_core.runner import Runner
from casper_core.settings import Settings
from casper_core.system.text import clean
from casper_core.tools import (
    arguments,  # noqa: F401 (imported once here, rather than in each worker)
    results,  # noqa: F401 (imported once here, rather than in each worker)
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_cli.mcp.rpc import Message
    from casper_core.caller import Caller
    from casper_core.tools.layers import File
    from casper_core.tools.registry import Tool
    from casper_core.tools.wire import Result

    # A tool's name, its arguments and `answered`. No name asks for the listing.
    Task = tuple[str | None, Message | None, str | None]

_IMAGE_BYTES = (5 << 20) * 3 // 4  # 5 MiB as base64, beyond which a model provider rejects the whole request
_DEFAULTS = Settings({"output_bytes": 50000, "paint": False, "image_bytes": _IMAGE_BYTES})
_NO_SURFACES = "needs a surface, a part of the person's screen, and MCP has none. They can run it with `casper play`."


class Tools:
    """The tools that the server offers. `changed` is for the server; `perform` runs in a worker, on its own copy."""

    def __init__(self, root: str, caller: Caller) -> None:
        self.root = root
        self.caller = caller
        self.reusable = False
        self._runner: Runner | None = None
        self._unmodified = False  # whether the shipped tools are as they were shipped
        self._seen: object = None
        self.changed()

    def changed(self) -> bool:
        """Whether loading now would differ from loading when this was last asked."""
        before = self._seen
        try:
            settings = Settings.read(self.caller, DISTRIBUTION.settings, _DEFAULTS)
            self._seen = _sources(settings, DISTRIBUTION.files(settings))
        except Refusal:
            self._seen = None
        return self._seen != before

    def perform(self, task: Task, give_up: Callable[[Message], object]) -> Message:
        """A result of `tools/list` or `tools/call`, or else one of `ask`, `refused` and `stopped`.

        Afterwards `reusable` says that no later call could tell that this one ran. That is known only of the shipped
        tools that read, and only while no plugin has wrapped them, or looked at the world to decide whether to.
        """
        name, args, answered = task
        self.reusable = False
        try:
            runner = self._runner if self._runner and _runs_no_plugin(self._runner, name) else self._load(give_up)
        except Refusal as error:
            return {"refused": (rpc.INTERNAL_ERROR, str(error))}
        stateless = self._unmodified and _runs_no_plugin(runner, name)
        if name is None:
            self.reusable = stateless
            return {"tools": _listing(runner)}
        try:
            result = runner.run(name, args, answered)
        except Refusal as error:
            return {"refused": (rpc.INVALID_PARAMS, str(error))}
        self.reusable = stateless and runner.find(name).needs == "read"
        return _outcome(result)

    def _load(self, give_up: Callable[[Message], object]) -> Runner:
        runner = self._runner = open_runner(
            lambda result: give_up(_outcome(result)), self.root, self.caller, _DEFAULTS, track_plugins=True
        )
        runner.settings.paint = False  # whatever the variable says: nothing here can show it
        files = runner.registry.files
        self._unmodified = (
            _sources(runner.settings, files) == self._seen
            and DISTRIBUTION.is_as_shipped(files)
            and runner.registry.plugins_only_declared
        )
        return runner


def _runs_no_plugin(runner: Runner, name: str | None) -> bool:
    """Whether a call of `name` runs only bundled Lua. No name means a listing, which runs every description."""
    if name is None:
        return all(tool.file.bundled for tool in runner.registry.tools())
    tool = runner.registry.find(name)
    return bool(tool and tool.file.bundled)


def _sources(settings: Settings, files: list[File]) -> object:
    """All that loading depends on. It holds the files' text, because a modification time can miss an edit."""
    return settings.values, [(file.path, file.state, file.source) for file in files]


def _listing(runner: Runner) -> list[Message]:
    cards = runner.cards()
    tools = {clean(tool.name): tool for tool in runner.listed() if not tool.needs_a_person}
    return [
        {
            "name": card["name"],
            "description": card["description"],
            "inputSchema": card["parameters"],
            "annotations": _hints(tools[card["name"]]),
        }
        for card in cards
        if card["name"] in tools
    ]


def _hints(tool: Tool) -> Message:
    # A client may skip its prompt for a tool that only reads, and a plugin that names no `needs` has promised nothing.
    reads = tool.needs == "read" or (tool.needs is None and tool.file.bundled)
    return {"readOnlyHint": reads, "destructiveHint": not reads, "openWorldHint": not reads and tool.needs != "write"}


def _outcome(result: Result) -> Message:
    shown = result.get("shown")
    if shown and shown["shown"] == "ask":
        return {"ask": shown}
    if shown and shown["shown"] == "surface":
        return {"stopped": _NO_SURFACES}
    content = [{"type": "text", "text": result["said"]}]
    for image in result.get("images", ()):
        content.append({"type": "image", "data": image["data"], "mimeType": image["media_type"]})
    return {"content": content, "isError": bool(result.get("failed"))}
