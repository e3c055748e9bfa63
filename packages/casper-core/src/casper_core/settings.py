"""The settings of one call: what each takes, and where their values come from."""

from __future__ import annotations

import os

from casper_core.errors import Refusal
from casper_core.system import directories, jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from casper_core.caller import Caller

VARIABLES = ("CASPER_CONFIGURE", "MAGI_TOOLS_CONFIGURE")
OUTPUT_BYTES = 262144


class Setting:
    """One setting, as `casper needs` lists it.

    `check` returns the value to use, or raises a ValueError that says what the setting takes.
    """

    def __init__(self, name: str, kind: str, about: str, check: Callable[[Any], object], default: object = None):
        self.name = name
        self.kind = kind
        self.about = about
        self.check = check
        self.default = default


def table(value: object) -> dict[Any, Any]:
    """The check for a setting that takes a table of names."""
    if value == []:  # Lua has one empty table for both
        return {}
    if not isinstance(value, dict):
        raise ValueError("takes a table of names")
    return value


def count(value: object) -> int:
    """The check for a setting that takes a whole number above zero."""
    if isinstance(value, bool) or not isinstance(value, (int, float)) or value < 1 or value % 1:
        raise ValueError("takes a whole number above zero")
    return int(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("takes true or false")
    return value


def _path(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("takes the path of a Lua file")
    return value and directories.absolute(value)


def _tools(value: object) -> dict[str, dict[str, bool]]:
    tools = {}
    for name, entry in table(value).items():
        flags = {} if entry == [] else entry
        known = {key: flags[key] for key in ("off", "hidden") if key in flags} if isinstance(flags, dict) else {}
        if (flags != {} and not known) or not all(isinstance(flag, bool) for flag in known.values()):
            raise ValueError(f"takes {{off = true}} or {{hidden = true}} for each tool, which `{name}` does not have")
        tools[str(name)] = known
    return tools


CORE = (
    Setting("tools", "table", "by name: {off=true} turns a tool off, {hidden=true} only unlists it", _tools),
    Setting("load", "text", "one more declarations file, read last", _path),
    Setting("output_bytes", "number", "the most bytes of `said` that cross back", count, OUTPUT_BYTES),
    Setting("paint", "flag", "false leaves painted `shown` out and skips the work", _flag, True),
)


class Settings:
    """The settings in force. `values` holds what was set, checked; the attributes add the defaults."""

    def __init__(self, values: Mapping[str, Any] | None = None, jailed: bool = False) -> None:
        self.values = dict(values or {})
        self.jailed = jailed
        self.load: str = self.values.get("load", "")
        self.output_bytes: int = self.values.get("output_bytes", OUTPUT_BYTES)
        self.paint: bool = self.values.get("paint", True)

    @classmethod
    def read(cls, caller: Caller, known: Sequence[Setting], fallback: Settings | None = None) -> Settings:
        """A caller's settings. Each comes from the variable, else `fallback`, else what `configure` kept."""
        fallback = fallback or cls()
        values = caller.recall("settings") | fallback.values | _from_variable(known)
        return cls(values, fallback.jailed or bool(os.environ.get("CASPER_JAIL")))

    def is_off(self, tool: str) -> bool:
        return bool(self.values.get("tools", {}).get(tool, {}).get("off"))

    def is_listed(self, tool: str) -> bool:
        return not any(self.values.get("tools", {}).get(tool, {}).values())


def _from_variable(known: Sequence[Setting]) -> dict[str, object]:
    variable = next((name for name in VARIABLES if os.environ.get(name, "").strip()), None)
    if not variable:
        return {}
    # Never skipped when it is wrong: it might have turned a tool off.
    try:
        given = jsontext.loads(os.environ[variable].removeprefix("\ufeff"))
    except ValueError as error:
        raise Refusal(f"{variable} is not JSON: {error}") from None
    if given != [] and not isinstance(given, dict):
        raise Refusal(f"{variable} must be a JSON object of settings")
    values = {}
    for setting in known:
        if (value := table(given).get(setting.name)) is not None:
            try:
                values[setting.name] = setting.check(value)
            except ValueError as error:
                raise Refusal(f"{variable}: `{setting.name}` {error}") from None
    return values
