"""Python's rules."""

from __future__ import annotations

import re

from casper_code.rules.common import FUNCTION, TYPE, VARIABLE, Found, Rules, field, named, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node


def may_define(name: str, source: str) -> bool:
    """False only if these rules would find no `name` in `source`. Most files that use a name need not be parsed."""
    word = re.escape(name)
    # Each starts with fixed text, which is searched for many times faster than a choice is.
    shapes = [rf"{keyword}[\s\\]+{word}\b" for keyword in ("def", "class", "type")]
    shapes.append(rf"{word}(?<![\w.]{word})[\s\\]*(?:,[\w\s\\,]*+)?[:=]")
    return any(re.search(shape, source) for shape in shapes)


def _assignment(node: Node) -> Found | None:
    """`a = 1`, `a: int`, `a = b = 1` or `a, b = 1, 2`."""
    names: list[str] = []
    link: Node | None = node.named_child(0)
    while link and link.type == "assignment" and (left := link.child_by_field_name("left")):
        targets = left.named_children if left.type == "pattern_list" else [left]
        if all(target.type == "identifier" for target in targets):
            names += map(text, targets)
        link = link.child_by_field_name("right")
    return Found(VARIABLE, names) if names else None


def _alias(node: Node) -> Found:
    return Found(TYPE, [field(node, "left").partition("[")[0].strip()])


def _join_bracketed_lines(source: bytes) -> bytes:
    """The grammar takes a line inside brackets for the end of a block, if it is indented less than the block."""
    tokens = rb"""(?s)#[^\n]*|("{3}|'{3})(?:\\.|.)*?\1|(["'])(?:\\.|[^\n])*?\2|\\\n|[][(){}\n]"""
    joined, depth = bytearray(source), 0
    for token in re.finditer(tokens, source):
        first = token[0][:1]
        depth += (first in b"([{") - (first in b")]}")
        if depth > 0 and first in b"#\n":
            joined[token.start() : token.end()] = b" " * len(token[0])
    return source if depth else bytes(joined)


RULES = Rules(
    named(FUNCTION, "function_definition")
    | named(TYPE, "class_definition")
    | {"expression_statement": _assignment, "type_alias_statement": _alias},
    wrappers="decorated_definition",
    opaque="expression_statement call parameters return_statement raise_statement assert_statement "
    "import_from_statement comparison_operator boolean_operator with_clause",
    repair=_join_bracketed_lines,
)
