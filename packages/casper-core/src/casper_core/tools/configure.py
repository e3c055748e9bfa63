"""Settings written as Lua that can only assign."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from casper_core.call import Call
from casper_core.errors import Failure, Refusal
from casper_core.lua.alarm import Stuck
from casper_core.lua.interpreter import LOADING, Interpreter
from casper_core.lua.primitives import PRIMITIVES
from casper_core.system import storage
from casper_core.system.jsontext import plain_data

if TYPE_CHECKING:
    from collections.abc import Sequence

    from casper_core.caller import Caller
    from casper_core.settings import Setting

# The chunk sees no function at all. Reading a missing field makes a table, so `casper.tools.dino.off = true` works.
_ASSIGN = b"""
local source, outer = ...
local growing = {}
function growing.__index(parent, key)
  parent[key] = setmetatable({}, growing)
  return parent[key]
end
local assigned = { casper = setmetatable({}, growing), [outer] = setmetatable({}, growing) }
casper.must(load(source, "=configure", "t", assigned))()
return assigned
"""


def configure(source: str, known: Sequence[Setting], caller: Caller, outer: str) -> dict[str, Any]:
    """Replace the settings kept for `caller` with those that `source` gets right.

    They are fields of `casper`, which may itself be a field of the table named `outer`.
    """
    settings = {setting.name: setting for setting in known}
    accepted: dict[str, Any] = {}
    refused = []
    given, misplaced = _assigned(source, caller, outer)
    for name in sorted(given):
        try:
            if name not in settings:
                raise ValueError(f"is not a setting; there are {', '.join(settings)}")
            accepted[name] = settings[name].check(plain_data(given[name]))
        except ValueError as error:
            refused.append({"name": name, "why": f"`{name}` {error}"})
    refused += [{"name": name, "why": f"settings are fields of `casper` or of `{outer}.casper`"} for name in misplaced]
    try:
        caller.keep("settings", accepted)
        for name in caller.entries("."):
            if name.startswith("surface-"):  # what earlier calls left for their surfaces would outrank these
                storage.remove(f"{caller.path}/{name}")
    except (OSError, Failure) as error:
        raise Refusal(f"cannot keep the settings: {error}") from None
    return {"set": list(accepted), "refused": refused}


def _assigned(source: str, caller: Caller, outer: str) -> tuple[dict[str, object], list[str]]:
    """The settings by name, and the names of whatever else was assigned."""
    interpreter = Interpreter(PRIMITIVES, Call("/", caller=caller))
    chunk = interpreter.compile(_ASSIGN, "casper")
    text = f"-- {source}" if source.startswith("#") else source
    try:
        assigned = interpreter.values.from_lua(
            interpreter.alarm.aside(lambda: interpreter.run(chunk, text, outer, limits=LOADING))
        )
    except (Failure, Stuck, ValueError) as error:
        raise Refusal(f"the settings did not run: {error}") from None
    around = assigned.pop(outer, {})
    tables = [around.pop("casper", {}) if isinstance(around, dict) else None, assigned.pop("casper", {})]
    if not all(isinstance(table, dict) for table in tables):
        raise Refusal(f"`casper` and `{outer}.casper` must be tables of settings")
    misplaced = sorted([*map(str, assigned), *(f"{outer}.{name}" for name in around)])
    return {str(name): value for table in tables for name, value in (table or {}).items()}, misplaced
