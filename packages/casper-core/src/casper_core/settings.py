"""The settings of one call: what each takes, and where their values come from."""

from __future__ import annotations

import os

from casper_core.errors import Refusal
from casper_core.system import directories, jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

    from casper_core.caller import Caller

VARIABLE = "CASPER_CONFIGURE"
JAIL_VARIABLE = "CASPER_JAIL"
NO_JAIL, STANDARD = "0", '{"reach":"allowed"}'  # two of its values
OUTPUT_BYTES = 262144
COMPACT_OUTPUT_BYTES = 30000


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


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The one of `known` that `name` is probably a misspelling of."""
    import difflib

    return next(iter(difflib.get_close_matches(name[:100].lower(), list(known), 1, cutoff=0.75)), None)


def _refuse_near_misses(given: Iterable[object], known: Sequence[str]) -> None:
    """A name that is far from ours may be another program's, or a later release's. A near one is a mistake."""
    for name in map(str, given):
        if name not in known and (near := nearest(name, known)):
            raise ValueError(f"has `{name[:100]}`, which means nothing (did you mean {near}?)")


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
        if isinstance(flags, dict):
            _refuse_near_misses(flags, ("off", "hidden"))
        if (flags != {} and not known) or not all(isinstance(flag, bool) for flag in known.values()):
            raise ValueError(f"takes {{off = true}} or {{hidden = true}} for each tool, which `{name}` does not have")
        tools[str(name)] = known
    return tools


def _jail(value: object) -> dict[str, object]:
    checked: dict[str, object] = {}
    for name, given in table(value).items():
        if name == "require":
            if given not in ("basic", "full"):
                raise ValueError('holds `require`, which takes "basic" or "full"')
            checked[name] = given
        elif name == "read_only":
            if not isinstance(given, bool):
                raise ValueError("holds `read_only`, which takes true or false")
            checked[name] = given
        elif name in ("read", "write", "env"):
            words = [given] if isinstance(given, str) else [] if given == {} else given
            if not isinstance(words, list) or not all(isinstance(w, str) and w and "\0" not in w for w in words):
                raise ValueError(f"holds `{name}`, which takes a list of {'names' if name == 'env' else 'paths'}")
            checked[name] = words if name == "env" else [directories.absolute(word) for word in words]
        else:
            raise ValueError(f"has no `{name}`; it holds read, write, env, require, read_only")
    return checked


CORE = (
    Setting("tools", "table", "by name: {off=true} turns a tool off, {hidden=true} only unlists it", _tools),
    Setting("load", "text", "one more declarations file, read last", _path),
    Setting("output_bytes", "number", "the most bytes of `said` that cross back", count, OUTPUT_BYTES),
    Setting("paint", "flag", "false leaves painted `shown` out and skips the work", _flag, True),
    Setting("compact", "flag", "shorter replies, for a model's context", _flag, False),
    Setting("literal_paths", "flag", "act only on `path` or `command` as written", _flag, False),
    Setting("image_bytes", "number", "put pictures in results, scaled down to this many bytes", count),
    Setting("jail", "table", "more paths to `read` and `write`, `env` names, and a level to `require`", _jail),
)


class Harness:
    """A harness with no needs of its own. A door that knows its harness gives the settings a subclass."""

    name = ""
    variable = ""  # holds the settings when CASPER_CONFIGURE does not
    defaults: Mapping[str, object] = {}  # for settings
    aliases: Mapping[str, str] = {}  # each second name of a tool, with its first
    declarations: tuple[str, ...] = ()  # Lua files that load before all others
    lists_unjailed = False  # it gives its jail to calls, but not to a listing
    unjail = "set CASPER_JAIL=0"  # how its user turns the jail off

    def withholds(self, variable: str) -> bool:
        """Whether this variable must reach no program."""
        return False

    def finish(self, result: Any, tool: str, args: object, needs: str | None) -> None:
        """Add to a result that is about to be sent."""


class Settings:
    """The settings in force. `values` holds what was set, checked; the attributes add the defaults.

    `profile` is the harness's request for a jail, as in CASPER_JAIL, or empty. Only the `standard` jail asks the person
    and takes their grants. `reach` replaces its allowed network with none, or with an open one.
    """

    def __init__(
        self,
        values: Mapping[str, Any] | None = None,
        profile: str = "",
        harness: Harness | None = None,
        reach: bool | None = None,
    ) -> None:
        self.values = dict(values or {})
        self.harness = harness or Harness()
        values = {**self.harness.defaults, **self.values}
        self.load: str = values.get("load", "")
        self.paint: bool = values.get("paint", True)
        self.compact: bool = values.get("compact", False)
        self.output_bytes: int = values.get("output_bytes", COMPACT_OUTPUT_BYTES if self.compact else OUTPUT_BYTES)
        self.literal_paths: bool = values.get("literal_paths", False)
        self.image_bytes: int = values.get("image_bytes", 0)
        self.jail: dict[str, Any] = values.get("jail", {})
        # A setting that only narrows a jail must not be left without one.
        self.profile = profile or ("1" if self.jail.get("read_only") or "require" in self.jail else "")
        self.jailed = self.profile not in ("", NO_JAIL)
        self.standard = _is_standard(profile)
        self.reach = reach

    @classmethod
    def read(cls, caller: Caller, known: Sequence[Setting], fallback: Settings | None = None) -> Settings:
        """A caller's settings. Each comes from the variable, else `fallback`, else what `configure` kept."""
        fallback = fallback or cls()
        values = caller.recall("settings") | fallback.values | _from_variable(known, fallback.harness)
        profile = os.environ.get(JAIL_VARIABLE, "").strip() or fallback.profile
        return cls(values, profile, fallback.harness, fallback.reach)

    def unjailed(self) -> Settings:
        return Settings(self.values, NO_JAIL, self.harness)

    def is_off(self, tool: str) -> bool:
        return bool(self.values.get("tools", {}).get(tool, {}).get("off"))

    def is_listed(self, tool: str) -> bool:
        return not any(self.values.get("tools", {}).get(tool, {}).values())


def _is_standard(profile: str) -> bool:
    try:
        given = jsontext.loads(profile) if profile.startswith("{") else {}
    except ValueError:  # which the jail will say
        return False
    return bool(given.get("reach") == "allowed")


def _from_variable(known: Sequence[Setting], harness: Harness) -> dict[str, object]:
    variable = next((name for name in (VARIABLE, harness.variable) if os.environ.get(name, "").strip()), None)
    if not variable:
        return {}
    # Never skipped when it is wrong: it might have turned a tool off.
    try:
        given = jsontext.loads(os.environ[variable].removeprefix("\ufeff"))
    except ValueError as error:
        raise Refusal(f"{variable} is not JSON: {error}") from None
    if given != [] and not isinstance(given, dict):
        raise Refusal(f"{variable} must be a JSON object of settings")
    try:
        _refuse_near_misses(given, [setting.name for setting in known])
    except ValueError as error:
        raise Refusal(f"{variable} {error}") from None
    values = {}
    for setting in known:
        if (value := table(given).get(setting.name)) is not None:
            try:
                values[setting.name] = setting.check(value)
            except ValueError as error:
                raise Refusal(f"{variable}: `{setting.name}` {error}") from None
    return values
