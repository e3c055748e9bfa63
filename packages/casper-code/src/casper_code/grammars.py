"""tree-sitter and its grammars, loaded quickly.

A grammar's package imports `importlib.resources`, for query files that are not used here, and that alone takes twice
Python's own start-up. So its extension module is loaded by itself. Where that fails, the ordinary import takes over.
"""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tree_sitter import Node, Parser

# Packages that hold several grammars. The rest are `tree_sitter_NAME.language`.
_SHARED = {"php": "php", "tsx": "typescript", "typescript": "typescript"}


@cache
def parser(language: str) -> Parser:
    package = f"tree_sitter_{_SHARED.get(language, language)}"
    grammar = _member(package, f"language_{language}" if language in _SHARED else "language")
    made: Parser = _member("tree_sitter", "Parser")(_member("tree_sitter", "Language")(grammar()))
    return made


def parse(language: str, source: bytes) -> Node:
    """The root of the syntax tree. Call it only under `isolation`."""
    return parser(language).parse(source).root_node


def first_error(node: Node) -> Node:
    """The innermost of the first nodes that the grammar could not read, or had to make up, beneath one that has any."""
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node


def _member(package: str, name: str) -> Any:
    return getattr(_extension(package), name, None) or getattr(import_module(package), name)


@cache
def _extension(package: str) -> object:
    name = f"{package}._binding"
    if name in sys.modules:
        return sys.modules[name]
    outer = PathFinder.find_spec(package)
    spec = outer and PathFinder.find_spec(name, outer.submodule_search_locations)
    if not (spec and spec.loader):
        return None
    try:
        if module := spec.loader.create_module(spec):
            spec.loader.exec_module(module)
    except ImportError:
        return None
    return module
