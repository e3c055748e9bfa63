"""Core's own primitives, and how Lua's arguments reach any primitive.

A primitive's annotations are its argument checks. They may use the types in `_TAKES`, unions of them, and `list[T]`.
What a dict holds is for the primitive to check, as is an argument marked `object`. Anything else, such as an alias,
is an error.
"""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.manifest import Primitive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from casper_core.call import Call

# Core's own. Those that run outside the jail touch no file.
PRIMITIVES = {
    "allow": Primitive("casper_core.asking:allow", outside=True),
    "json.decode": Primitive("casper_core.lua.json:decode", outside=True),
    "json.encode": Primitive("casper_core.lua.json:encode", outside=True),
    "knows": Primitive("casper_core.lua.primitives:knows", outside=True),
    "paint.ansi": Primitive("casper_core.paint.ansi:ansi", outside=True),
    "paint.code": Primitive("casper_core.paint.code:code", outside=True),
    "paint.diff": Primitive("casper_core.paint.diff:diff", outside=True),
    "paint.plain": Primitive("casper_core.paint.plain:plain", outside=True),
    "serves": Primitive("casper_core.lua.primitives:serves", outside=True),
    "stream.connect": Primitive("casper_core.lua.stream:connect", refused="connect to a socket"),
    "text.clip": Primitive("casper_core.system.width:clip", outside=True),
    "text.width": Primitive("casper_core.system.width:width", outside=True),
    "text.wrap": Primitive("casper_core.system.width:wrap", outside=True),
}

_TAKES = {
    "str": "text",
    "bytes": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
    "dict": "a table",
    "None": "nil",
}


class Misuse(ValueError):
    """A mistake in the Lua that called a primitive. Unlike a Failure, it is raised there."""


def knows(call: Call, verb: str, args: object = None) -> object:
    """`casper.knows`: the harness's answer to a question from a surface."""
    if not call.wonder:
        raise Failure("casper.knows works only in a surface")
    return call.wonder(verb, args)


def serves(call: Call, tool: str) -> bool:
    """`casper.serves`: whether the model can call that tool."""
    return call.serves(tool)


def invoke(function: Callable[..., object], call: Call, values: Sequence[object]) -> object:
    """Call `function` as its signature asks: `call` if it wants it, values by position, then a table of options.

    The code object is read directly because `inspect` takes longer to import than a whole call.
    """
    plain: Any = getattr(function, "__func__", function)
    code, types = plain.__code__, plain.__annotations__
    names = code.co_varnames[plain is not function : code.co_argcount]
    positional: list[object] = [call] if names[:1] == ("call",) else []
    names = names[len(positional) :]
    defaults = dict(zip(reversed(names), reversed(plain.__defaults__ or ()), strict=False))
    for index, name in enumerate(names):
        value = values[index] if index < len(values) else None
        omitted = value is None and name in defaults
        positional.append(defaults[name] if omitted else _checked(name, value, types.get(name, object)))

    known = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    options = values[len(names)] if known and len(values) > len(names) else None
    given = _checked("options", options, "dict | None") or {}
    if unknown := [str(name) for name in given if name not in known]:
        raise Misuse(f"there is no option `{unknown[0]}`; there are {', '.join(known)}")
    for name in known:
        if name not in (plain.__kwdefaults__ or ()):
            given.setdefault(name, None)
    keywords = {name: _checked(name, value, types.get(name, object)) for name, value in given.items()}
    return function(*positional, **keywords)


def _checked(name: str, value: object, annotation: object) -> Any:
    """`value` as the type that `annotation` asks for, converted as Lua would: 2.0 for an int, or 2 for text."""
    kinds = _kinds(annotation)
    if "object" in kinds:
        return value
    if not kinds.keys() <= _TAKES.keys():
        raise TypeError(f"`{name}` is annotated as {annotation}, which cannot be checked")
    if isinstance(value, list) and kinds.get("list", "") not in ("", "object"):
        return [_checked(f"{name}[{number}]", item, kinds["list"]) for number, item in enumerate(value, 1)]
    kind = "None" if value is None else type(value).__name__
    if kind in kinds:
        return value
    if isinstance(value, str) and "bytes" in kinds:
        return value.encode(errors="surrogateescape")
    if kind == "int" and "float" in kinds:
        return value
    if isinstance(value, float) and value.is_integer() and "int" in kinds:
        return int(value)
    if kind in ("int", "float") and ("str" in kinds or "bytes" in kinds):
        return _checked(name, str(value), annotation)
    if value in ({}, []) and ("list" in kinds or "dict" in kinds):
        return [] if "list" in kinds else {}
    wanted = " or ".join(_TAKES[wanted] for wanted in kinds if wanted != "None")
    raise Misuse(f"`{name}` takes {wanted}, not {_TAKES.get(kind, 'a function')}")


def _kinds(annotation: object) -> dict[str, str]:
    """The members of a union, each with what is in its brackets: `list[str] | None` as {"list": "str", "None": ""}."""
    kinds, member = {}, ""
    for part in (annotation.__name__ if isinstance(annotation, type) else str(annotation)).split(" | "):
        member += f" | {part}" if member else part
        if member.count("[") == member.count("]"):
            kind, _, inside = member.partition("[")
            kinds[kind], member = inside[:-1], ""
    return kinds
