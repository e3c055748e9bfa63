"""From what a tool returned to the result that crosses the wire."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.lua.binding import lua54
from casper_core.system import jsontext
from casper_core.system.jsontext import plain_data
from casper_core.system.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Final

    from casper_core.call import Call
    from casper_core.lua.values import Values
    from casper_core.tools.wire import Result, Shown

_PASSED_THROUGH: Final = ("brief", "back", "keep")
_FIELDS = ("said", "shown", "failed", "image", "images", "unlocks", *_PASSED_THROUGH)
_MAX_PASSED_BYTES = 128 << 10
_NEVER_CUT_BYTES = 2 << 20
_NO_REASON = "the tool failed, and gave no reason"


def from_tool(returned: Any, values: Values, call: Call, tick: int | None) -> Result:
    """The result for what a tool returned. That is still a Lua value, so that unwanted paint is never copied."""
    if lua54.lua_type(returned) != "table":
        return {"said": _said(values.from_lua(returned))}
    # Raw entries: reading by index would run the tool's metamethods outside its limits.
    fields = _entries(returned)
    if fields and not any(key.encode() in fields for key in _FIELDS):
        raise Failure("a tool returns text, or a table with `said`; use casper.json.encode for other tables")
    result: Result = {"said": _said(values.from_lua(fields.get(b"said")))}
    if fields.get(b"failed") not in (None, False):
        result = {"said": result["said"] or _said(values.from_lua(fields.get(b"error"))) or _NO_REASON, "failed": True}
    given = returned if isinstance(fields.get(b"shown"), bytes) else fields.get(b"shown")
    if lua54.lua_type(given) == "table" and (shown := _shown(given, values, call.settings.paint, tick)):
        result["shown"] = shown
    for key in _PASSED_THROUGH:
        if key.encode() in fields:
            result[key] = plain_data(values.from_lua(fields[key.encode()]))
            if len(jsontext.dumps(result[key]).encode()) > _MAX_PASSED_BYTES:
                raise Failure(f"the tool's `{key}` is larger than {_MAX_PASSED_BYTES >> 10} KiB")
    if names := _listed(values.from_lua(fields.get(b"unlocks"))):
        result["unlocks"] = [clean(name) for name in names if isinstance(name, str)]
    if call.settings.image_bytes and (b"image" in fields or b"images" in fields):
        from casper_core.tools.images import attach

        pictures = [picture for key in (b"image", b"images") for picture in _listed(values.from_lua(fields.get(key)))]
        if attached := attach(call, pictures):
            result["images"] = attached
    return result


def finish(call: Call, result: Result) -> Result:
    """`result` with the notes of primitives added, and cut to `output_bytes`."""
    said = result["said"]
    for note in call.notes:
        said += note if not said or said.endswith("\n") else f"\n{note}"
    if not said and call.settings.compact and not is_suspended(result):
        said = "(empty)"  # a model takes a blank result for a fault, and some providers refuse it
    said = clean(said)
    size = len(said) if said.isascii() else len(said.encode())
    if size > min(call.settings.output_bytes, _NEVER_CUT_BYTES):
        from casper_core.cut import cut

        said = cut(call, said)
    return result | {"said": said}


def is_suspended(result: Result) -> bool:
    """Whether the call has stopped for the person, and will be run again with their answer."""
    return "shown" in result and result["shown"]["shown"] != "painted"


def _listed(value: object) -> list[object]:
    """A list, where a tool may give one item alone."""
    return value if isinstance(value, list) else [value] if value else []


def _entries(table: Any) -> dict[bytes, Any]:
    return {key: value for key, value in table.items() if isinstance(key, bytes)}


def _said(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else jsontext.dumps(plain_data(value))


def _shown(given: Any, values: Values, paint: bool, tick: int | None) -> Shown | None:
    kind = _entries(given).get(b"shown", b"painted")
    if lua54.lua_type(kind) == "table":  # `shown = casper.ask(…)`, which is a whole result
        given, kind = kind, _entries(kind).get(b"shown", b"painted")
    painted = kind == b"painted"
    if painted and not paint:
        return None
    from casper_core.tools.shown import normalise

    try:
        return normalise(values.from_lua(given), tick)
    except ValueError as error:
        if not painted:
            raise
        return {"shown": "painted", "lines": [[{"role": "muted", "text": f"not shown: {error}"}]]}
