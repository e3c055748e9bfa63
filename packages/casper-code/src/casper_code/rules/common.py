"""The vocabulary of rules, and of the definitions that they find."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import TypedDict

    from tree_sitter import Node

    Rule = Callable[[Node], "Found | None"]

    class Definition(TypedDict):
        names: list[str]  # one, unless several are defined together
        role: str
        signature: str
        parent: int | None  # the index of the definition around it
        top: int  # the first line of the comment above it, or else `first`
        first: int  # with its decorators
        last: int
        start: int  # in bytes
        end: int

    class Structure(TypedDict):
        definitions: list[Definition]  # each before those inside it
        error: int | None  # the first line that the grammar could not read


FUNCTION = "function"  # the variables inside it are local, and are left out
TYPE = "type"  # a class, a module or a heading
DECLARATION = "declaration"  # it speaks of a name that is defined elsewhere: a prototype, an `impl` block or a test
VARIABLE = "variable"  # also a constant or a field


class Found:
    """What one node defines. Any names after the first are also its own, as in `int a, b;`.

    The signature ends where `body` starts. Further definitions are sought in `inside`, by default the node itself.
    """

    def __init__(self, role: str, names: list[str], body: Node | None = None, inside: Node | None = None) -> None:
        self.role = role
        self.names = names
        self.body = body
        self.inside = inside


class Rules:
    """One language's rules by node type, and lists of node types with spaces between.

    `wrappers` belong to the one definition inside them, as `export` does. `closures` are functions with no name.
    `opaque` nodes hold no definition, and are not entered. With `braces`, nor is code in a function that has no `{`
    or `=>`. `prepare` rewrites every text before it is parsed, and `repair` one that the grammar could not read.
    Neither moves a byte.
    """

    def __init__(
        self,
        by_type: Mapping[str, Rule],
        wrappers: str = "",
        closures: str = "",
        opaque: str = "",
        braces: bool = False,
        prepare: Callable[[bytes], bytes] = bytes,
        repair: Callable[[bytes], bytes] = bytes,
    ) -> None:
        self.by_type = by_type
        self.wrappers = set(wrappers.split())
        self.closures = set(closures.split())
        self.opaque = set(opaque.split())
        self.braces = braces
        self.prepare = prepare
        self.repair = repair


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def named(role: str, types: str) -> dict[str, Rule]:
    """The rule for node types that have the fields `name` and `body`."""

    def rule(node: Node) -> Found | None:
        names = [text(name) for name in node.children_by_field_name("name") if name.is_named]
        return Found(role, names, node.child_by_field_name("body")) if names else None

    return dict.fromkeys(types.split(), rule)
