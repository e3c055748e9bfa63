"""The rules of JavaScript, TypeScript and TSX."""

from __future__ import annotations

import re

from casper_code.blanking import blanked
from casper_code.rules.common import DECLARATION, FUNCTION, TYPE, VARIABLE, Found, Rules, field, named, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    from casper_code.rules.common import Rule

_VALUES = {"arrow_function": FUNCTION, "function_expression": FUNCTION, "generator_function": FUNCTION, "class": TYPE}
_PLAIN_NAMES = ("identifier", "property_identifier", "private_property_identifier", "member_expression", "string")
_COMPUTED_NAMES = ("computed_property_name", "subscript_expression")
_TESTS = ("describe", "context", "suite", "it", "test")


def _bound(name: str, value: Node | None) -> Found | None:
    """A function or class that gets its name from outside, as in `const f = () => {}`."""
    # `useCallback(() => …)` makes a function, and so does whatever wraps a component, as in `Chip = memo(() => …)`.
    is_component = name[:1].isupper() and not name.isupper()
    while (
        value and value.type == "call_expression" and (is_component or field(value, "function").endswith("useCallback"))
    ):
        arguments = value.child_by_field_name("arguments")
        value = arguments.named_child(0) if arguments and arguments.named_child_count else None
    if not value or value.type not in _VALUES:
        return None
    return Found(_VALUES[value.type], [name], value.child_by_field_name("body"), value)


def _binding(left: str, right: str, *, variable: bool) -> Rule:
    """The rule for a node that names a value. With `variable`, any value counts, not only a function or a class."""

    def rule(node: Node) -> Found | None:
        target = node.child_by_field_name(left)
        fixed = target and target.type in _COMPUTED_NAMES and re.search(r"""\[(Symbol\.\w+|["'].*)\]$""", text(target))
        if not target or not (fixed or target.type in (*_PLAIN_NAMES, "computed_property_name")):
            return None
        name = text(target).strip("'\"").replace(".prototype.", ".").removeprefix("this.")
        counts = variable or name.startswith(("exports.", "module.exports"))
        return _bound(name, node.child_by_field_name(right)) or (Found(VARIABLE, [name]) if counts else None)

    return rule


def _default_export(node: Node) -> Found | None:
    value = node.child_by_field_name("value")
    return _bound(field(value, "name") or "default", value) if value else None


def _test(node: Node) -> Found | None:
    """`it("adds", () => {})`, named by its title."""
    callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if not (callee and arguments) or callee.end_byte - callee.start_byte > 20:  # a long chain is slow to copy
        return None
    given = arguments.named_children
    if text(callee).partition(".")[0] in _TESTS and len(given) > 1 and given[0].type in ("string", "template_string"):
        return Found(DECLARATION, [text(given[0])[1:-1]], given[1])
    return None


def _without_gaps(source: bytes) -> bytes:
    """Rewrite what is valid, but unknown to the grammars."""
    source = source.replace(b"&", b"|")  # as in <a href="?a=1&b=2">; in code the two parse alike
    source = re.sub(rb"\bexport default function \(", b"export        function _(", source)  # with no body
    source = re.sub(rb"""\bimport\((["'])[^\n"']*\1\)(?=\.)""", lambda found: b"_" * len(found[0]), source)
    # In a type, a line that starts a generic call signature, `<T>(a: T): T`, after one with no semicolon.
    comments = rb"(?:/\*(?:[^*]|\*(?!/))*+\*/\s*|//.*\n\s*)*"
    source = re.sub(rb'(?<!=)([\w>\]})"][ \t]*\n\s*%s) (?=<\s*(?:const )?[A-Z_])' % comments, rb"\1;", source)
    return blanked(
        source,
        rb"[<,/]\s*(in out|in|out)\s+[A-Z_]",  # Box<out T>
        rb"\w(<\{[^`]*?\}>)`",  # sql<{ id: number }>`…`
        rb"\bexport\s+(type)\s+\*",
        rb"\w( as [a-z]+)\s*[,}]",  # export { _null as null }
        rb"""["'](\s+(?:with|assert)\s*\{[^{}]*\})""",  # export … from "a" with { type: "json" }
        rb"\bimport (defer|source) [*\w]+ (?:as|from)",
    )


RULES = Rules(
    named(FUNCTION, "function_declaration generator_function_declaration method_definition function_expression")
    | named(TYPE, "class class_declaration abstract_class_declaration interface_declaration enum_declaration")
    | named(TYPE, "type_alias_declaration internal_module module")
    | named(DECLARATION, "function_signature method_signature abstract_method_signature")
    | named(VARIABLE, "property_signature enum_assignment")
    | {
        "variable_declarator": _binding("name", "value", variable=True),
        "field_definition": _binding("property", "value", variable=True),
        "public_field_definition": _binding("name", "value", variable=True),
        "assignment_expression": _binding("left", "right", variable=False),
        "pair": _binding("key", "value", variable=False),
        "export_statement": _default_export,
        "call_expression": _test,
    },
    wrappers="export_statement lexical_declaration variable_declaration expression_statement ambient_declaration",
    closures="arrow_function function_expression generator_function for_statement",
    opaque="import_statement string formal_parameters type_annotation",
    braces=True,
    repair=_without_gaps,
)
