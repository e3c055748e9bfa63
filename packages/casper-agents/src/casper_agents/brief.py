"""The brief: all that casper's extension needs to give a child its tools. It reads it from a file, and nowhere else."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casper_agents import BRIEF, installed, jails, pi_directory, setting
from casper_agents.exposure import read_files
from casper_agents.recipe import TOOLS, casper_names
from casper_agents.worktree import GIT_VARIABLES
from casper_core import caller, settings
from casper_core.process.environment import FOR_PROGRAMS
from casper_core.system import encodings, jsontext

if TYPE_CHECKING:
    from casper_agents.program import Pi
    from casper_agents.recipe import Recipe
    from casper_core.call import Call

_CONTEXT_NAMES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")  # Pi takes the first
_LOADING = ("LD_", "PYTHON")  # variables that casper, which is started outside the jail for each call, would obey
_FOR_A_PERSON = ("allow", "screen", "session", "dino", "birdy")
# These suit the parent's harness, or are in the recorded jail already.
_NOT_INHERITED = ("paint", "compact", "output_bytes", "literal_paths", "image_bytes", "jail", "agents")


def compose(call: Call, pi: Pi, agent: str, recipe: Recipe, remarks: list[str]) -> dict[str, Any]:
    variables: dict[str, str | None] = {
        **{FOR_PROGRAMS * name.startswith(_LOADING) + name: value for name, value in pi.withheld.items()},
        **dict.fromkeys(GIT_VARIABLES if recipe.worktree else ()),
        BRIEF: None,
        caller.VARIABLE: agent,  # the same in every run, so that one `undo` finds all of its changes
        settings.JAIL_VARIABLE: jsontext.dumps({"policy": recipe.jail}) if recipe.jail else None,
    }
    return {
        "directory": recipe.directory,
        "tools": _tools(recipe),
        "others": _others(call, recipe),
        "context": _context(call, recipe, remarks) if recipe.jail else None,
        "variables": variables,
    }


def mcp_flags(brief: dict[str, Any]) -> list[str]:
    """Pi's flags that keep back the MCP servers whose tools may not come along. The extension refuses them besides."""
    if isinstance(brief["others"], bool):
        return []
    if not (wanted := brief["others"]["servers"]):
        return ["--no-mcp"]
    closed = [f"{prefix}*" for prefix in map(installed.tool_prefix, installed.servers()) if prefix not in wanted]
    return ["--exclude-tools", ",".join(closed)] if closed else []


def inherited_settings(call: Call, recipe: Recipe) -> str:
    """The settings of the child's calls. A tool that is off for the parent is off for it too."""
    values = {name: value for name, value in call.settings.values.items() if name not in _NOT_INHERITED}
    own = _tools(recipe)
    # Hidden as well as left out, so that no card or note recommends one.
    lacking = [] if own is None else [name for name in casper_names(TOOLS) if name not in own]
    tools = {name: {"hidden": True} for name in (*_FOR_A_PERSON, *lacking)}
    tools |= {name: {"off": True} for name in values.get("tools", {}) if call.settings.is_off(name)}
    return jsontext.dumps(values | {"tools": tools})


def _tools(recipe: Recipe) -> list[str] | None:
    """casper's tools that it gets. None is all of them, with those of plugins."""
    if recipe.tools is None:
        return None if recipe.extension_tools else casper_names(TOOLS)
    return casper_names(recipe.tools)


def _others(call: Call, recipe: Recipe) -> bool | dict[str, list[str]]:
    """Whose tools it gets besides: everyone's, or those of the extensions at `paths` and of the MCP `servers`."""
    if not recipe.extension_tools:
        return False
    if not recipe.parent_jail:
        return True
    names, servers = setting(call, "extensions"), installed.servers()
    paths = installed.extensions([name for name in names if name not in servers])
    return {"paths": paths, "servers": [installed.tool_prefix(name) for name in names if name in servers]}


def _context(call: Call, recipe: Recipe, remarks: list[str]) -> list[dict[str, str]]:
    """The AGENTS.md files that Pi would load in the parent's directory. Pi would follow a link to any file."""
    policy = jails.restored(recipe.parent_jail or recipe.jail)
    assert policy
    if recipe.worktree and not recipe.parent_jail:
        policy = policy.changed(cwd=recipe.cwd, read_only=True)
    cwd = Path(recipe.cwd)
    files = []
    for directory in dict.fromkeys([Path(pi_directory()), *reversed(cwd.parents), cwd]):
        path = next(filter(os.path.isfile, (str(directory / name) for name in _CONTEXT_NAMES)), None)
        for name, data in read_files(jails.acting_in(call, policy), [path] if path else []).items():
            if isinstance(data, bytes):
                files.append({"path": name, "content": encodings.decode(data).removeprefix("\ufeff")})
            else:
                remarks.append(f"it was not given {name}, which its jail cannot read: {data}")
    return files
