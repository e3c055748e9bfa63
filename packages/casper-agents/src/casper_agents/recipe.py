"""What a child is made of, and the command line that says so to Pi."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casper_agents.worktree import Worktree
from casper_core.errors import Failure

# Those that a type or a call can name. The first two go by Pi's names in records and in types, as they always have.
TOOLS = (
    "read", "bash", "edit", "write", "grep", "find", "ls",
    "outline", "references", "check", "rename", "apply", "undo", "job", "term", "fetch",
)  # fmt: skip
CASPER_NAMES = {"read": "cat", "bash": "shell"}
THINKING = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
GRACE_TURNS = 5
_PI_NAMES = {ours: theirs for theirs, ours in CASPER_NAMES.items()}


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
    jail: dict[str, Any] | None = None  # the policy of its tools
    parent_jail: dict[str, Any] | None = None  # as much of its parent's as it was given, if the parent had one

    @property
    def directory(self) -> str:
        """Where the agent works. `cwd` is where its parent does."""
        return Worktree(**self.worktree).counterpart(self.cwd) if self.worktree else self.cwd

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
        # Never `--tools`: a name there would bring back Pi's own tool if casper's extension did not load.
        flags = ["--no-builtin-tools"]
        if self.tools is not None or not self.extension_tools:
            flags.append("--no-mcp")
        if self.jail:
            flags.append("--no-context-files")
        if self.parent_jail:
            flags += ["--no-prompt-templates", "--no-themes", "--offline"]
        if self.skills is not None:
            flags += ["--no-skills", *(word for path in self.skills for word in ("--skill", path))]
        if self.max_turns:
            flags += ["--extension", str(Path(__file__).with_name("turns.js"))]
            flags += [f"--casper-wrap-up={self.max_turns}", f"--casper-stop={self.max_turns + GRACE_TURNS}"]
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
        raise Failure(f"there is no tool `{unknown[0]}`; a sub-agent's tools are {', '.join(casper_names(TOOLS))}")
    return names


def casper_names(names: Iterable[str]) -> list[str]:
    return [CASPER_NAMES.get(name, name) for name in names]
