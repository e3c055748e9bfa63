"""The harnesses' skills, which a model reads as files. The keys beside those folders stay closed."""

from __future__ import annotations

import os

from casper_jail.survey.findings import Findings

# A variable, the usual place beneath home, and the folders of skills there.
_HARNESSES = (
    ("", "", (".agents/skills", ".gemini/skills", ".cursor/skills", ".copilot/skills")),
    ("XDG_CONFIG_HOME", ".config", ("agents/skills", "opencode/skill", "opencode/skills", "goose/skills")),
    ("CLAUDE_CONFIG_DIR", ".claude", ("skills", "plugins/cache/*/*/*/skills")),
    ("CODEX_HOME", ".codex", ("skills",)),
    ("PI_CODING_AGENT_DIR", ".pi/agent", ("skills", "git/*/*/*/skills")),
)


def add(found: Findings) -> None:
    folders = [f"{found.place(variable, usual)}/{part}" for variable, usual, parts in _HARNESSES for part in parts]
    for folder in (path for pattern in folders for path in found.glob(pattern)):
        found.open(folder)
        for skill in (f"{folder}/{name}" for name in found.entries(folder)):
            if os.path.islink(skill) and found.look(f"{skill}/SKILL.md"):
                found.open(skill)
            found.close(f"{skill}/.env")
    # Pi tells its model where its manual is. Without the variable, that is found through `pi` on PATH.
    found.open(found.place("PI_CODING_AGENT_DIR", ".pi/agent") + "/npm/node_modules")
    if package := found.env.get("PI_PACKAGE_DIR"):
        for part in ("README.md", "docs", "examples"):
            found.open(f"{package}/{part}")
