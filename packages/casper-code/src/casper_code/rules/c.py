"""The rules of C and C++."""

from __future__ import annotations

import re

from casper_code.blanking import blanked
from casper_code.preprocessor import one_configuration
from casper_code.rules.common import DECLARATION, FUNCTION, TYPE, VARIABLE, Found, Rules, field, named, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

# What error recovery takes for a function's name, as in `else if (x) {` after a macro.
_KEYWORDS = ("if", "for", "while", "switch", "return", "sizeof")
_MACRO = rb"""_*[A-Z][A-Z0-9]*_[A-Z0-9_]+(?:\((?:"[^"\n]*"|[^()"])*+\))?"""
# The first group of each is left out.
_MACROS = (
    rb"(?m)^[ \t]*(%s)[ \t]*$(?!\s*[{}])" % _MACRO,  # Q_OBJECT
    rb"(?m)^[ \t]*(?:[a-z]+ )*(%s)\s+(?=~|[\w:]+(?:<.*>)?[\s*&]+[\w:~])" % _MACRO,  # static MY_API int f(
    rb"(?:\)|const|override|[a-z]_)\s+(%s)\s*[{;]" % _MACRO,  # void f() NO_THROW {
    rb"(/\*[^\n]*\*/)[ \t]*\\\n",  # to the grammar, a comment ends a macro of several lines
)


def _declared(declarator: Node) -> tuple[str, bool]:
    """The name inside a declarator such as `*f(int)`, and whether it is a function's, which `(*f)(int)` is not."""
    is_function = False
    while declarator.type.endswith("declarator"):
        if declarator.type != "parenthesized_declarator":
            is_function = declarator.type == "function_declarator"
        inner = declarator.child_by_field_name("declarator") or next(reversed(declarator.named_children), None)
        if not inner:
            return "", False
        declarator = inner
    name = text(declarator)
    if "operator_cast" in (declarator.type, getattr(declarator.child_by_field_name("name"), "type", "")):
        return name.partition("(")[0], True
    return re.sub(r"(?<!operator)<[^=]*?>(?=::|$)", "", name), is_function  # `Box<T>::get` is `Box::get`


def _function(node: Node) -> Found | None:
    declarator = node.child_by_field_name("declarator")
    name = _declared(declarator)[0] if declarator else ""
    if not name or name in _KEYWORDS:
        return None
    initializers = next((child for child in node.children if child.type == "field_initializer_list"), None)
    body = initializers or node.child_by_field_name("body")
    return Found(FUNCTION if body else DECLARATION, [name], body)


def _declaration(node: Node) -> Found | None:
    declared = [_declared(declarator) for declarator in node.children_by_field_name("declarator")]
    if not declared:
        return None
    return Found(DECLARATION if declared[0][1] else VARIABLE, [name for name, _ in declared])


def _record(node: Node) -> Found | None:
    """`struct name { … }`, but not the `struct name` of a variable's type."""
    name, body = field(node, "name"), node.child_by_field_name("body")
    return Found(TYPE, [name.partition("<")[0]], body) if name and body else None


def _typedef(node: Node) -> Found | None:
    names = [_declared(declarator)[0] for declarator in node.children_by_field_name("declarator")]
    record = node.child_by_field_name("type")
    if record and (tag := _record(record)) and tag.names[0] not in names:
        names += tag.names
    return Found(TYPE, names, inside=record) if names else None


def _without_export_macros(source: bytes) -> bytes:
    """The grammar takes `class API Name {` for a function, and sees no error."""
    return blanked(source, rb"(?:class|struct)\s+([A-Z_][A-Z0-9_]+(?:\([^()]*\))?)\s+(?!final\b)\w+\s*(?:final\b|[:{])")


def _without_macros(source: bytes) -> bytes:
    """Leave out what only the preprocessor could explain."""
    return blanked(one_configuration(source), *_MACROS)


RULES = Rules(
    named(TYPE, "namespace_definition alias_declaration concept_definition")
    | named(FUNCTION, "preproc_function_def")
    | named(VARIABLE, "preproc_def enumerator")
    | dict.fromkeys(["struct_specifier", "class_specifier", "union_specifier", "enum_specifier"], _record)
    | {"function_definition": _function, "type_definition": _typedef}
    | {"declaration": _declaration, "field_declaration": _declaration},
    wrappers="template_declaration",
    closures="compound_statement",
    opaque="expression_statement return_statement parameter_list initializer_list condition_clause",
    braces=True,
    prepare=_without_export_macros,
    repair=_without_macros,
)
