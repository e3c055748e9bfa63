"""`lupa.lua54`, imported in a quarter of the usual time.

An ordinary import brings contextlib, functools and collections, a third of Python's own start-up, for helpers that
casper never calls. So the extension is loaded by itself, and sees light stand-ins for as long as it initialises.
If a release of lupa needs more than they offer, the ordinary import takes over.
"""

from __future__ import annotations

import _imp
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_NAME = "lupa.lua54"


def find_package(name: str) -> ModuleSpec | None:
    """`importlib.util.find_spec` for a top-level name, without importing importlib."""
    return next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)


def _module(name: str, **members: object) -> Any:
    module = type(sys)(name)
    vars(module).update(members)
    return module


def _load_alone() -> Any:
    package = find_package("lupa")
    if _NAME in sys.modules or not package or not package.origin:
        raise ImportError(_NAME)
    abc = sys.modules["_collections_abc"]
    stand_ins = {
        "__builtin__": sys.modules["builtins"],  # tried first, for Python 2, in a search of the whole path
        "collections": _module("collections", abc=abc),
        "collections.abc": abc,
        "functools": _module("functools", wraps=lambda function: __import__("functools").wraps(function)),
    }
    stand_ins = {name: module for name, module in stand_ins.items() if name not in sys.modules}
    origin = f"{os.path.dirname(package.origin)}/lua54{_imp.extension_suffixes()[0]}"
    sys.modules.update(stand_ins)
    try:
        module = _imp.create_dynamic(type(package)(_NAME, None, origin=origin))
        _imp.exec_dynamic(module)
    finally:
        for name in (*stand_ins, _NAME):
            sys.modules.pop(name, None)
    return module


try:
    lua54: Any = _load_alone()
except (ImportError, AttributeError, KeyError):
    lua54 = __import__(_NAME, fromlist=["LuaRuntime"])
