"""Copying values between Lua and Python. No Python object ever reaches Lua code."""

from __future__ import annotations

from casper_core.lua.binding import lua54
from casper_core.system.jsontext import MAX_DEPTH
from casper_core.system.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NULL = object()  # casper.json.null
OPAQUE = object()  # a Lua function or coroutine

# A table may hold another many times over, so a small one can be endless to copy.
_BUDGET = 512 << 20
_COST_OF_ENTRY = 256


class Values:
    """The converter for one Lua state.

    `prelude` is the table that prelude.lua returns; `expose` makes a Lua function of a Python one.
    """

    def __init__(self, runtime: Any, prelude: Any, expose: Callable[[Callable[..., object]], object]) -> None:
        self._table_from = runtime.table_from
        self._table = type(prelude)
        self._empty_list = prelude[b"empty_list"]
        self._kind_of_empty = prelude[b"kind_of_empty"]
        self._null = prelude[b"null"]
        self._expose = expose
        self._budget = 0

    def to_lua(self, value: Any) -> object:
        if isinstance(value, str):
            return to_bytes(value)
        if isinstance(value, int):
            return value if -(1 << 63) <= value < 1 << 63 else float(str(value))
        if isinstance(value, dict):
            return self._table_from({self.to_lua(key): self.to_lua(item) for key, item in value.items()})
        if isinstance(value, (list, tuple)):
            return self._table_from(list(map(self.to_lua, value))) if value else self._empty_list()
        if value is None or isinstance(value, (bytes, float)):
            return value
        if value is NULL:
            return self._null
        if callable(value):
            return self._expose(value)
        raise TypeError(f"{type(value).__name__} cannot cross into Lua")

    def from_lua(self, value: object) -> Any:
        """A copy in Python. Strings become str, losslessly. An empty table is a dict, unless it was made as a list."""
        self._budget = _BUDGET
        return self._copy(value, 0)

    def _copy(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is bytes:
            self._budget -= len(value)
            return value.decode("utf-8", "surrogateescape")
        if kind is not self._table:
            return OPAQUE if lua54.lua_type(value) else value
        if depth > MAX_DEPTH + 1:
            raise ValueError(f"a table holds itself, or is nested more than {MAX_DEPTH} deep")
        entries = {}
        for key, item in value.items():
            self._budget -= _COST_OF_ENTRY
            if self._budget < 0:
                raise ValueError("a table is too large")
            # Most of a frame is whole numbers, which are spared the call.
            if type(key) is not int:
                key = OPAQUE if type(key) is self._table else self._copy(key, depth)
            entries[key] = item if type(item) is int else self._copy(item, depth + 1)
        if not entries:
            return {b"list": [], b"null": None}.get(self._kind_of_empty(value), entries)
        try:
            return list(map(entries.__getitem__, range(1, len(entries) + 1))) if 1 in entries else entries
        except KeyError:  # not a list after all
            return entries
