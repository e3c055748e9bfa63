"""Syntax errors as tree-sitter's grammars see them."""

from __future__ import annotations

import re

from casper_code import grammars
from casper_code.rules import rules_for
from casper_code.rules.common import text
from casper_code.syntax.brackets import unpaired
from casper_code.syntax.problem import Problem, line_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

_FLOW = rb"(?m)^[ \t/*]*@flow\b"  # JavaScript with types that the grammar does not have
_TEMPLATE_TAG = rb"""(?m)^[^"'#\n]*(?:(?<!\$)\{\{|\{%|<%)"""  # of Helm, Jinja or ERB, outside quotes
_YAML_LINES = 32_767  # the grammar counts lines in 16 bits, and fails past them
_BRACKETS = {"(", ")", "[", "]", "{", "}", "${", "#{", "#[", "%w(", "%i("}


def tree_problem(language: str, source: bytes) -> Problem | None:
    source += b"\n"
    root = grammars.parse(language, source)
    if root.has_error and (repaired := rules_for(language).repair(source)) != source:
        root = grammars.parse(language, repaired)
    if not root.has_error or (language == "javascript" and re.search(_FLOW, source)):
        return None
    return unpaired(source, _brackets(root)) or _first(source, root)


def yaml_problem(source: bytes) -> Problem | None:
    lines = source.split(b"\n")
    if len(lines) > _YAML_LINES or not (root := grammars.parse("yaml", source)).has_error:
        return None
    line, what = _first(source, root)
    return None if re.search(_TEMPLATE_TAG, b"\n".join(lines[max(line - 2, 0) : line + 1])) else (line, what)


def _brackets(root: Node) -> Iterator[int]:
    """The offsets of the brackets that are tokens, and so not in a string or a comment."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node.child_count:
            stack += reversed(node.children)
        elif node.type in _BRACKETS and (node.text or b" ")[-1] in b"()[]{}":
            yield node.end_byte - 1


def _first(source: bytes, root: Node) -> Problem:
    error = grammars.first_error(root)
    if error.is_missing:
        return line_at(source, error.start_byte), f"`{error.type}` is missing"
    if b"\n" not in source[error.start_byte : error.end_byte]:
        return line_at(source, error.start_byte), f"unexpected `{text(error)[:40]}`"
    # Recovery gathers up much that was sound. The parser had stopped at the token after it, or at the last one.
    stop = min(len(source) - len(source[error.end_byte :].lstrip()), len(source.rstrip()) - 1)
    return line_at(source, stop), f"what starts at line {line_at(source, error.start_byte)} cannot go on or end here"
