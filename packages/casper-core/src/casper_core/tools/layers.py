"""Which declaration files there are, in the order in which they load, and which of them are held."""

from __future__ import annotations

import os

from casper_core.errors import Refusal
from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class File:
    """A declarations file, read into memory.

    `state` is `loaded`, `held` (until it is acknowledged) or `broken`, and `why` explains the last two. A
    `fallback` loads only if the one before it is broken. A `cached` file is kept compiled. `strict` is the default
    for that field of its tools.
    """

    def __init__(self, path: str, cached: bool = False, strict: bool = False, fallback: bool = False) -> None:
        self.path = path
        self.cached = cached
        self.strict = strict
        self.fallback = fallback
        self.state, self.why, self.source = "fallback", "", b""
        if not fallback:
            self.load()

    def load(self) -> None:
        try:
            self.state, self.source = "loaded", storage.read(self.path)
        except OSError as error:
            self.exclude("broken", f"cannot be read: {error.strerror}")

    def exclude(self, state: str, why: str) -> None:
        """Mark the file as one that does not load."""
        self.state = state
        self.why = why if why.startswith(self.path) else f"{self.path}: {why}"


def read(shipped: str, optional: Sequence[str], load: str) -> list[File]:
    """The files in the order of loading. Each is read once, so the bytes that were hashed are the bytes that run."""
    config = directories.config()
    installed = os.path.lexists(tools := f"{config}/tools.lua")
    return [
        *(File(path, cached=True) for path in optional),
        *([File(tools, cached=True, strict=True)] if installed else []),  # a stored copy may not say `strict`
        File(shipped, cached=True, fallback=installed),
        *map(File, _lua_files(f"{config}/plugin")),
        *_packages(),
        *map(File, _lua_files(f"{config}/after/plugin")),
        *([File(load)] if load else []),
    ]


def acknowledge() -> list[str]:
    """Trust every package file as it is now."""
    import json

    files = [file for file in map(File, _package_files()) if file.state == "loaded"]
    manifest = {file.path: storage.sha256(file.source) for file in files}
    try:
        os.makedirs(directories.config(), exist_ok=True)
        text = json.dumps(manifest, indent=2, sort_keys=True) + "\n"
        storage.replace(os.path.realpath(_manifest()), text.encode(), 0o644, durable=True)
    except OSError as error:
        raise Refusal(f"cannot write {_manifest()}: {error.strerror}") from None
    return sorted(manifest)


def _manifest() -> str:
    return f"{directories.config()}/installed.json"


def _lua_files(directory: str) -> list[str]:
    return [f"{directory}/{name}" for name in storage.names(directory) if name.endswith(".lua")]


def _package_files() -> list[str]:
    packs = f"{directories.data()}/site/pack"
    return [
        path
        for pack in storage.names(packs)
        for package in storage.names(f"{packs}/{pack}/start")
        for path in _lua_files(f"{packs}/{pack}/start/{package}/plugin")
    ]


def _packages() -> list[File]:
    files = [File(path) for path in _package_files()]
    manifest = storage.read_map(_manifest()) if files else {}
    for file in files:
        if file.state == "loaded" and manifest.get(file.path) != storage.sha256(file.source):
            why = "has changed since it was acknowledged" if file.path in manifest else "is not acknowledged"
            file.exclude("held", f"held, because it {why}; read it, then run `casper acknowledge`")
    return files
