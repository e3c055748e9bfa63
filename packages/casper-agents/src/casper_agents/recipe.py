"""What a child is made of, and the command line that says so to Pi."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from casper_agents.worktree import Worktree
from casper_core.errors import Failure

TOOLS = ("read", "bash", "edit", "write", "grep", "find", "ls")
THINKING = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
GRACE_TURNS = 5
_PI_NAMES = {"cat": "read", "shell": "bash"}  # of casper's tools
# By name too, in case an extension other than casper's offers them.
_AGENT_TOOLS = ("agent", "agent_result", "agent_steer")


@dataclass
class Recipe:
    """An agent's prompt, tools and limits. None stands for all that the user has.

    It is kept beside the record, so that a resumed agent is the same agent.
    """

    cwd: str
    prompt: str = ""
    prompt_mode: str = "replace"
    tools: list[str] | None = None
    extension_tools: bool = True
    extensions: list[str] | None = None
    skills: list[str] | None = None
    thinking: str = ""
    max_turns: int = 0
    read_only: bool = False
    worktree: dict[str, str] | None = None  # the fields of its Worktree

    @property
    def directory(self) -> str:
        """Where the agent works. `cwd` is where its parent does."""
        return Worktree(**self.worktree).counterpart(self.cwd) if self.worktree else self.cwd

    @property
    def has_read_only_shell(self) -> bool:
        return self.read_only and (self.tools is None or "bash" in self.tools)

    def move_to(self, worktree: Worktree) -> None:
        """Have the agent work in `worktree`, and tell it so."""
        self.worktree = vars(worktree)
        self.prompt_mode = self.prompt_mode if self.prompt else "append"
        self.prompt = f"{self.prompt}\n\n{worktree.instructions()}".lstrip()

    def narrow(self, allowed: list[str]) -> list[str]:
        """Keep only the tools in `allowed`, and return those of them that the recipe lacked."""
        wanted = tool_names(allowed)
        own = TOOLS if self.tools is None else self.tools
        self.tools, self.extension_tools = [tool for tool in own if tool in wanted], False
        return [tool for tool in wanted if tool not in own]

    def isolate(self) -> None:
        self.extensions, self.extension_tools = [], False

    def flags(self, prompt_file: str) -> list[str]:
        """Pi's flags. The prompt goes by file: Pi would read one given as text as a path, if it happened to be one."""
        tools = TOOLS if self.tools is None else self.tools
        # With a `+`, names add to Pi's selection. Without, they replace it, and so leave out the extensions' tools.
        selection = ",".join(f"+{tool}" if self.extension_tools else tool for tool in tools)
        flags = []
        if selection:
            flags += ["--tools", selection]
        elif not self.extension_tools:
            flags.append("--no-tools")
        flags += ["--exclude-tools", ",".join([*_AGENT_TOOLS, *(tool for tool in TOOLS if tool not in tools)])]
        if self.tools is not None or not self.extension_tools:
            flags.append("--no-mcp")
        for kind, paths in (("extension", self.extensions), ("skill", self.skills)):
            if paths is not None:
                flags += [f"--no-{kind}s", *(word for path in paths for word in (f"--{kind}", path))]
        if self.max_turns:
            flags += ["--extension", str(Path(__file__).with_name("turns.js"))]
            flags += [f"--casper-wrap-up={self.max_turns}", f"--casper-stop={self.max_turns + GRACE_TURNS}"]
        if self.worktree:
            flags += ["--extension", str(Path(__file__).with_name("worktree.js"))]
            flags += [
                f"--casper-repository={self.worktree['repository']}",
                f"--casper-worktree={self.worktree['path']}",
            ]
        if self.thinking:
            flags += ["--thinking", self.thinking]
        if self.prompt:
            flags += ["--append-system-prompt" if self.prompt_mode == "append" else "--system-prompt", prompt_file]
        return flags


def split_names(items: list[str]) -> list[str]:
    """Each name once, whether they came as a list, with commas, or both."""
    return list(dict.fromkeys(name for item in items for name in map(str.strip, item.split(",")) if name))


def tool_names(items: list[str]) -> list[str]:
    names = split_names([_PI_NAMES.get(name, name) for name in map(str.lower, split_names(items))])
    if unknown := [name for name in names if name not in TOOLS]:
        raise Failure(f"there is no tool `{unknown[0]}`; a sub-agent's tools are {', '.join(TOOLS)}")
    return names
