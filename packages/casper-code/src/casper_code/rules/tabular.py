"""The rules of Rust, Go, Java, C#, Ruby, PHP, Lua and bash."""

from __future__ import annotations

import re

from casper_code.blanking import blanked
from casper_code.preprocessor import one_configuration
from casper_code.rules.common import DECLARATION, FUNCTION, TYPE, VARIABLE, Found, Rules, field, named, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node


def _bare_type(node: Node | None) -> str:
    """`Box`, for `&'a mut Box<T>` or `*Box[T]`."""
    while node and (inner := node.child_by_field_name("type")):
        node = inner
    return text(node).lstrip("*(").partition("[")[0] or text(node)


def _rust_impl(node: Node) -> Found:
    return Found(DECLARATION, [_bare_type(node)], node.child_by_field_name("body"))


def _rust_open_macros(source: bytes) -> bytes:
    """The grammar sees only tokens in `cfg_rt! { pub fn spawn() {} }`, but sees items in `extern { … }`."""
    return re.sub(
        rb"(?m)^([ \t]*)([\w:]{5,}! ?)(?=\{\s*(?:#\[|///|(?:pub|fn|impl|struct|enum|trait|mod|use|async|unsafe)\b))",
        lambda call: call[1] + b"extern".ljust(len(call[2])),
        source,
    )


def _rust_without_gaps(source: bytes) -> bytes:
    """Rewrite what is valid, but unknown to the grammar: `safe fn`, and `~` or `$` in a macro."""
    return blanked(source, rb"\b(safe) (?:fn|static)\b", rb"(?<!')(~|\$(?=[])]))")


def _go_method(node: Node) -> Found:
    receiver = node.child_by_field_name("receiver")
    owner = _bare_type(receiver and receiver.named_child(0))
    return Found(FUNCTION, [f"{owner}.{field(node, 'name')}"], node.child_by_field_name("body"))


def _go_without_gaps(source: bytes) -> bytes:
    """The grammar knows `new` only with a type, not as in `new("text")` or `new(f(x))`."""
    return re.sub(rb'\bnew(?=\((?:["`\d-]|[\w.]+[({]))', b"NEW", source)


def _java_without_gaps(source: bytes) -> bytes:
    """The grammar lacks `import module`, statements before `super()`, and patterns such as `case Shape.Box(var a)`."""
    source = re.sub(rb"\b(?:super|this)(?=\()", lambda call: call[0].upper(), source)
    return blanked(source, rb"\bimport (module) ", rb"(?:\bcase|\binstanceof|[(,])\s*((?:\w+\.)+)(?=[A-Z]\w*\()")


def _c_sharp_property(node: Node) -> Found:
    body = node.child_by_field_name("accessors") or node.child_by_field_name("value")
    return Found(FUNCTION, [field(node, "name") or "this"], body)


def _c_sharp_operator(node: Node) -> Found:
    name = field(node, "operator") or f" {field(node, 'type')}"
    return Found(FUNCTION, [f"operator{name}"], node.child_by_field_name("body"))


def _ruby_constant(node: Node) -> Found | None:
    left = node.child_by_field_name("left")
    return Found(VARIABLE, [text(left)]) if left and left.type == "constant" else None


def _ruby_call(node: Node) -> Found | None:
    """`attr_reader :a, :b`, or a test such as `it "adds" do`."""
    method, arguments = field(node, "method"), node.child_by_field_name("arguments")
    if not (arguments and arguments.named_children):
        return None
    if method in ("attr_reader", "attr_writer", "attr_accessor"):
        return Found(VARIABLE, [text(symbol).lstrip(":") for symbol in arguments.named_children])
    if method in ("describe", "context", "it", "test") and (block := node.child_by_field_name("block")):
        return Found(DECLARATION, [text(arguments.named_child(0)).strip("'\"")], block)
    return None


def _php_member(node: Node) -> Found:
    return Found(VARIABLE, [text(node.named_child(0)).lstrip("$")])


def _lua_binding(node: Node) -> Found | None:
    """`M.f = function() end`, `local n = 1`, or a table's `f = function() end`."""
    sides = [node, node] if node.type == "field" else [side for side in node.named_children if side.type != "comment"]
    names = [text(name) for name in sides[0].children_by_field_name("name")]
    value = sides[-1].child_by_field_name("value")
    if names and value and value.type == "function_definition":
        return Found(FUNCTION, names, value.child_by_field_name("body"), value)
    return Found(VARIABLE, names) if names and node.type != "field" else None


_CLASSES = "class_declaration interface_declaration enum_declaration"

RULES = {
    "rust": Rules(
        named(FUNCTION, "function_item macro_definition")
        | named(TYPE, "struct_item enum_item union_item trait_item mod_item type_item")
        | named(DECLARATION, "function_signature_item associated_type")
        | named(VARIABLE, "const_item static_item field_declaration enum_variant")
        | {"impl_item": _rust_impl},
        opaque="token_tree parameters use_declaration",
        braces=True,
        prepare=_rust_open_macros,
        repair=_rust_without_gaps,
    ),
    "go": Rules(
        named(FUNCTION, "function_declaration")
        | named(TYPE, "type_spec type_alias")
        | named(DECLARATION, "method_elem")
        | named(VARIABLE, "const_spec var_spec field_declaration")
        | {"method_declaration": _go_method},
        wrappers="type_declaration const_declaration var_declaration",
        closures="func_literal",
        opaque="parameter_list literal_value",
        repair=_go_without_gaps,
        braces=True,
    ),
    "java": Rules(
        named(FUNCTION, "method_declaration constructor_declaration compact_constructor_declaration")
        | named(TYPE, f"{_CLASSES} record_declaration annotation_type_declaration module_declaration")
        | named(DECLARATION, "annotation_type_element_declaration")
        | named(VARIABLE, "variable_declarator enum_constant"),
        wrappers="field_declaration constant_declaration",
        closures="block",
        opaque="formal_parameters import_declaration",
        repair=_java_without_gaps,
        braces=True,
    ),
    "c_sharp": Rules(
        named(FUNCTION, "method_declaration constructor_declaration destructor_declaration local_function_statement")
        | named(TYPE, f"{_CLASSES} struct_declaration record_declaration delegate_declaration namespace_declaration")
        | named(TYPE, "file_scoped_namespace_declaration")
        | named(VARIABLE, "variable_declarator enum_member_declaration")
        | dict.fromkeys(["property_declaration", "indexer_declaration", "event_declaration"], _c_sharp_property)
        | dict.fromkeys(["operator_declaration", "conversion_operator_declaration"], _c_sharp_operator),
        wrappers="field_declaration event_field_declaration variable_declaration",
        closures="block",
        opaque="parameter_list",
        braces=True,
        repair=one_configuration,
    ),
    "ruby": Rules(
        named(FUNCTION, "method singleton_method")
        | named(TYPE, "class module")
        | named(VARIABLE, "alias")
        | {"assignment": _ruby_constant, "call": _ruby_call},
    ),
    "php": Rules(
        named(FUNCTION, "function_definition method_declaration")
        | named(TYPE, f"{_CLASSES} trait_declaration namespace_definition")
        | named(VARIABLE, "enum_case")
        | {"const_element": _php_member, "property_element": _php_member},
        wrappers="const_declaration property_declaration",
    ),
    "lua": Rules(
        named(FUNCTION, "function_declaration") | {"assignment_statement": _lua_binding, "field": _lua_binding},
        wrappers="variable_declaration",
        closures="function_definition",
    ),
    "bash": Rules(
        named(FUNCTION, "function_definition") | named(VARIABLE, "variable_assignment"),
        wrappers="declaration_command",
        opaque="command",
    ),
}
