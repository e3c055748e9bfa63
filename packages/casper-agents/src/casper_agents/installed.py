"""The user's extensions and skills by name. A type's names are looked up here, and never reach Pi as paths."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from casper_agents import pi_directory
from casper_core.errors import Failure
from casper_core.system import storage

BUILT_IN = ["builtin:mcp", "builtin:codemode", "builtin:tool-search", "builtin:llama.cpp"]
_SCRIPTS = (".ts", ".js")


def extensions(names: list[str]) -> list[str]:
    return _pick("extension", names, dict(extensions_in(Path(pi_directory()))))


def servers() -> list[str]:
    """The names of the user's MCP servers."""
    return list(storage.read_map(f"{pi_directory()}/mcp.json").get("mcpServers") or ())


def tool_prefix(server: str) -> str:
    """How Pi starts the name of each of a server's tools."""
    return f"mcp__{re.sub(r'[^A-Za-z0-9_]', '_', server)}__"


def skills(names: list[str], commands: list[dict[str, Any]]) -> list[str]:
    """The paths of the skills `names`, among the `commands` that Pi lists."""
    found = [command for command in commands if command.get("source") == "skill"]
    return _pick("skill", names, {skill["name"].removeprefix("skill:"): skill["sourceInfo"]["path"] for skill in found})


def _pick(kind: str, names: list[str], paths: dict[str, str]) -> list[str]:
    """The paths for `names`, whatever their case, suffix or npm scope: `Web.ts` finds `web` and `@acme/web`."""
    picked = []
    for name in names:
        spellings = {name.casefold(), *(name.casefold().removesuffix(suffix) for suffix in _SCRIPTS)}
        found = [path for known, path in paths.items() if spellings & {known.casefold(), Path(known).name.casefold()}]
        if not found:
            raise Failure(f"the {kind} `{name}` is not installed; there are: {', '.join(sorted(paths)) or 'none'}")
        picked += found
    return picked


def extensions_in(home: Path) -> Iterator[tuple[str, str]]:
    """The name and path of each extension that Pi's directory, or a project's `.pi`, holds or lists in settings."""
    settings = storage.read_map(f"{home}/settings.json")
    configured = [home / os.path.expanduser(entry) for entry in _entries(settings.get("extensions"))]
    for location in (home / "extensions", *configured):
        for path in (
            [location] if _is_extension(location) else [location / name for name in storage.names(str(location))]
        ):
            if _is_extension(path):
                yield path.name if path.is_dir() else path.stem, str(path)
    for source in _entries(settings.get("packages")):
        name, path = _package(home, source)
        if path.exists():
            yield name, str(path)


def places(home: Path) -> Iterator[str]:
    """Every path from which Pi would load an extension, with the patterns and those that do not exist yet."""
    settings = storage.read_map(f"{home}/settings.json")
    yield str(home / "extensions")
    for entry in _entries(settings.get("extensions")):
        pattern = str(home / os.path.expanduser(entry.lstrip("+")))
        yield from (pattern, *glob.glob(pattern))
    yield from (str(_package(home, source)[1]) for source in _entries(settings.get("packages")))
    for _, path in extensions_in(home):
        yield from (path, *(f"{path}/index{suffix}" for suffix in _SCRIPTS))


def _entries(value: object) -> list[str]:
    entries = [item.get("source") if isinstance(item, dict) else item for item in value] if type(value) is list else []
    return [entry for entry in entries if isinstance(entry, str)]


def _is_extension(path: Path) -> bool:
    if path.is_dir():
        return any((path / name).is_file() for name in ("index.ts", "index.js", "package.json"))
    return path.suffix in _SCRIPTS and path.is_file()


def _package(home: Path, source: str) -> tuple[str, Path]:
    """A package's name, and where `pi install` put it: `npm:web@1.2` is `web`, in npm/node_modules/web."""
    if npm := re.match(r"npm:(@?[^@]+)", source):
        return npm[1], home / "npm/node_modules" / npm[1]
    if git := re.fullmatch(r"(?:git:|\w+://)+(?:[^@/]+@)?([^/:]+)[/:]([^@#]+?)(?:\.git)?(?:[@#].*)?", source):
        return git[2], home / "git" / git[1] / git[2]
    path = Path(os.path.normpath(home / os.path.expanduser(source)))
    return path.name if path.is_dir() else path.stem, path
