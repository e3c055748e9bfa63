"""Which servers the user has configured: in files of their own, and in the setting. Never in a project."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system import directories, jsontext, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call

NESTED = "CASPER_MCP_NATIVE"  # given to a server, so that one which is casper itself starts no servers in turn
USED = "used"  # a file in the entry of a server that has had a call, and so may have state
_KEYS = {
    "command": (str, "text"),
    "args": (list, "a list of text"),
    "env": (dict, "a table of text"),
    "url": (str, "text"),
    "headers": (dict, "a table of text"),
    "tools": (list, "a list of text"),
    "excluded_tools": (list, "a list of text"),
    "needs": (str, "text"),
    "network": (bool, "true or false"),
    "timeout_secs": (int, "a whole number"),
    "off": (bool, "true or false"),
}
NO_OAUTH = "casper does not do OAuth; give the server a token in `headers`, or use a stdio bridge that signs in"


class Server:
    """One server's configuration, checked. A Failure says what is wrong with it."""

    def __init__(self, alias: str, given: object) -> None:
        if not (len(alias) <= 20 and alias.isascii() and all(word.isalnum() for word in alias.split("_"))):
            raise Failure("an alias is up to 20 letters and digits, in words that are joined by single underscores")
        values = _checked(given)
        self.alias = alias
        self.command: str = values.get("command", "")
        self.args: list[str] = values.get("args", [])
        self.env: dict[str, str] = values.get("env", {})
        self.url: str = values.get("url", "")
        self.headers: dict[str, str] = values.get("headers", {})
        self.tools: list[str] | None = values.get("tools")
        self.excluded_tools: list[str] = values.get("excluded_tools", [])
        self.needs: str = values.get("needs", "run")
        self.network = bool(values.get("network") or self.url or self.needs == "reach")
        self.timeout: int = values.get("timeout_secs", 60)
        self.digest = storage.sha256(ascii((alias, sorted(values.items()))).encode())[:32]
        if bool(self.command) == bool(self.url):
            raise Failure("give it either `command` or `url`")
        if self.headers if self.command else self.args or self.env:
            raise Failure("`args` and `env` go with `command`, and `headers` with `url`")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise Failure("`url` must start with http:// or https://")
        if self.needs not in ("read", "write", "run", "reach"):
            raise Failure("`needs` takes read, write, run or reach")
        if not 1 <= self.timeout <= 300:
            raise Failure("`timeout_secs` takes 1 to 300")

    def offers(self, tool: str) -> bool:
        return tool not in self.excluded_tools and (self.tools is None or tool in self.tools)


def _checked(given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise Failure("it must be an object, with `command` or `url`")
    values = {}
    for key, value in given.items():
        if key not in _KEYS:
            raise Failure(NO_OAUTH if key == "auth" else f"`{key}` means nothing; the keys are {', '.join(_KEYS)}")
        kind, takes = _KEYS[key]
        if value is None:
            continue
        value = kind() if kind in (list, dict) and value in ([], {}) else value  # Lua has one empty table for both
        texts = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
        if type(value) is not kind or not all(isinstance(text, str) and "\0" not in text for text in texts):
            raise Failure(f"`{key}` takes {takes}")
        values[key] = value
    return values


def aliases(call: Call) -> list[str]:
    if NESTED in os.environ:
        return []
    files = [name.removesuffix(".json") for name in storage.names(_folder()) if name.endswith(".json")]
    return sorted({*files, *map(str, call.settings.values.get("mcp_servers", {}))})


def read(call: Call, alias: str) -> Server | None:
    """None if it is off. The setting wins over a file."""
    given = call.settings.values.get("mcp_servers", {}).get(alias)
    if given is None:
        path = f"{_folder()}/{alias}.json"
        try:
            if os.path.islink(path):  # it could lead into a project, where a jailed command can write
                raise ValueError("it is a link; put the file itself there")
            given = jsontext.loads(storage.read(path).decode("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise Failure(f"{path}: {error.strerror if isinstance(error, OSError) else error}") from None
    if isinstance(given, dict) and given.get("off") is True:
        return None
    server = Server(alias, given)
    if server.network and call.policy and not call.policy.reach:
        raise Failure("it needs the network, and this jail has none")
    return server


def _folder() -> str:
    return f"{directories.data()}/mcp"
