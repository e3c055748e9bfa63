"""What is remembered of each server between calls: its cards, or for a minute why it has none."""

from __future__ import annotations

import os
import time

from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call
    from casper_mcp.config import Server

_FRESH_SECONDS, _FAILED_SECONDS = 24 * 3600, 60


def recall(call: Call, server: Server) -> dict[str, Any]:
    """`cards`, and whether they are `stale`; or `error`; or nothing."""
    known = storage.read_map(_path(server))
    age = abs(time.time() - known.get("at", 0))
    if "cards" in known:
        return known | {"stale": age > _FRESH_SECONDS}
    return known if age < _FAILED_SECONDS and known.get("where") == _where(call) else {}


def keep(call: Call, server: Server, known: dict[str, Any]) -> None:
    try:
        os.makedirs(os.path.dirname(path := _path(server)), 0o700, exist_ok=True)
        storage.write_map(path, known | {"at": time.time(), "where": _where(call)})
    except OSError:  # then the server is asked each time
        pass


def _where(call: Call) -> list[str]:
    """A server that fails in one project or jail may work in another."""
    return [call.cwd, call.settings.profile]


def _path(server: Server) -> str:
    return f"{directories.cache()}/mcp/{server.digest}.cards"
