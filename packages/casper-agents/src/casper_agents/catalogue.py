"""The custom types and the models that there are now.

`casper tools` lists both. Learning them takes YAML and a run of Pi, so each is cached until its sources change.
"""

from __future__ import annotations

import os
import time

from casper_agents import pi_directory, setting
from casper_core.errors import Failure
from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from casper_agents.program import Pi
    from casper_core.call import Call

_VERSION = 1
_LISTING_SECONDS = 4  # a Pi that ignores TERM gets one more
_FRESH_SECONDS = 24 * 3600
_RETRY_SECONDS = 300
_MODEL_SOURCES = ("auth.json", "models.json", "settings.json", "trust.json", "extensions")
# Setting a variable such as OPENAI_API_KEY or AWS_PROFILE changes which models Pi offers.
_CREDENTIAL_WORDS = ("KEY", "TOKEN", "AWS_", "AZURE_", "GOOGLE_")


def custom_types(call: Call) -> list[dict[str, Any]]:
    """The custom types, one a file, the project's last. A broken one has `name`, `path` and `broken`."""
    folders = [f"{pi_directory()}/agents", f"{call.cwd}/.pi/agents"]
    if not any(map(os.path.lexists, folders)):
        return []
    from casper_agents.exposure import read_files

    files = read_files(call, [f"{folder}/*.md" for folder in folders])
    stamp = [f"{path} {data if isinstance(data, str) else storage.sha256(data)}" for path, data in files.items()]
    cache = _Cache("types", {os.path.dirname(path) for path in files})
    types: list[dict[str, Any]] | None = cache.get(stamp) if files else []
    if types is None:
        from casper_agents.typefile import load

        types = [load(path, data) for path, data in files.items()]
        cache.put(stamp, types, _FRESH_SECONDS)
    return types


def list_models(call: Call) -> list[str]:
    """The models that have credentials. A failure is remembered too, so that a sick Pi does not slow every listing.

    Pi is asked away from the project: a harness may list the tools with no jail, after a jailed command wrote there.
    """
    models = Models(call)
    if not (known := models.recall()):
        from casper_agents import jails
        from casper_agents.program import Pi

        jails.require_network(call, "ask Pi for its models")
        known = models.learn(Pi(call, call.policy or jails.usual(call)), _LISTING_SECONDS)
    if "why" in known:
        raise Failure(known["why"])
    return list(known["models"])


class Models:
    """What Pi says of its models: `{"models", "default"}`, or `{"why"}` it would not. Extensions can add some.

    So can a `project`, which is asked about with the flags in `trust` if it has settings or extensions.
    """

    def __init__(self, call: Call, extensions: bool = True, project: str = "", trust: Iterable[str] = ()) -> None:
        self._flags = ["--no-skills"]
        self._extensions: list[str] | None = None if extensions else []
        self._sources = [f"{pi_directory()}/{name}" for name in _MODEL_SOURCES]
        self._cwd = None
        own = [f"{project}/.pi/settings.json", f"{project}/.pi/extensions"]
        if project and any(map(os.path.exists, own)):
            self._cwd = project
            self._flags += trust
            self._sources += own
        credentials = [name for name in os.environ for word in _CREDENTIAL_WORDS if word in name and os.environ[name]]
        subject = [*setting(call, "command"), *self._flags, f"extensions: {extensions}"]
        self._cache = _Cache("models", [*subject, *self._sources, *credentials])

    def recall(self) -> dict[str, Any] | None:
        known: dict[str, Any] | None = self._cache.get(_stamp(self._sources))
        return known

    def learn(self, pi: Pi, seconds: float) -> dict[str, Any]:
        from casper_agents import rpc

        questions = ["get_state", "get_available_models"]
        try:
            state, listed = pi.ask(self._cwd, [*self._flags, *pi.extension_flags(self._extensions)], questions, seconds)
            known: dict[str, Any] = {"models": rpc.model_ids(listed), "default": rpc.model_id(state.get("model"))}
        except Failure as error:
            known = {"why": str(error)}
        self.keep(known)  # only now, because Pi's first run creates some of the sources
        return known

    def keep(self, known: dict[str, Any]) -> None:
        self._cache.put(_stamp(self._sources), known, _RETRY_SECONDS if "why" in known else _FRESH_SECONDS)


class _Cache:
    """One value in a file, good until it is too old or the stamp of its sources changes."""

    def __init__(self, kind: str, subject: Iterable[str]) -> None:
        self._directory = f"{directories.cache()}/agents"
        digest = storage.sha256(os.fsencode("\0".join(sorted(subject))))
        self._path = f"{self._directory}/{kind}-{_VERSION}-{digest[:32]}.json"

    def get(self, stamp: list[str]) -> Any:
        kept = storage.read_map(self._path)
        return kept.get("value") if kept.get("stamp") == stamp and time.time() < kept.get("until", 0) else None

    def put(self, stamp: list[str], value: object, seconds: float) -> None:
        try:
            directories.make_private(self._directory)
            storage.write_map(self._path, {"stamp": stamp, "until": time.time() + seconds, "value": value})
        except (OSError, Failure):  # it only costs the next call its speed
            pass


def _stamp(paths: list[str]) -> list[str]:
    """A value that changes when any of the files does."""
    stamp = []
    for path in paths:
        try:
            found = os.stat(path)
            stamp.append(f"{path} {found.st_ino} {found.st_size} {found.st_ctime_ns}")
        except OSError:
            stamp.append(path)
    return stamp
