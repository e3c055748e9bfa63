"""`lupa.lua54`, imported in a quarter of the usual time.

An ordinary import brings contextlib, functools and collections, a third of Python's own start-up, for functions that
casper never calls. So the extension is loaded by itself.
"""

from __future__ import annotations

import sys

from casper_core.system import cpython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


def find_package(name: str) -> ModuleSpec | None:
    """`importlib.util.find_spec` for a top-level name, without importing importlib."""
    if module := sys.modules.get(name):
        return module.__spec__
    finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
    return next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)


lua54 = cpython.load_extension("lupa.lua54", find_package("lupa"))
