"""What the parser knows of the places where a word stands."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from casper_code import grammars
from casper_code.definitions import FILE_SECONDS
from casper_code.isolation import isolated
from casper_code.languages import has_outline, language_of
from casper_code.servers.documents import Document, Place

if TYPE_CHECKING:
    from tree_sitter import Node

T = TypeVar("T")

NAME = "name"  # an identifier that stands alone
MEMBER = "member"  # one that belongs to something else: `a.word`, `f(word=1)` or `{word: 1}`
SHORTHAND = "shorthand"  # JavaScript's `{word}`, which is a key and a name at once
EXPORT = "export"  # a string in Python's `__all__`
STRING = "string"  # any other that a program may act on, as in `patch("app.word")`
CODE = (NAME, MEMBER, SHORTHAND)

_IDENTIFIERS = ("identifier", "name", "constant", "word", "preproc_arg")  # the last is all of a C macro's body
_NOT_THE_NAME = ("decorator", "attribute_item", "attribute_list", "annotation", "marker_annotation")


def kinds(documents: dict[str, Document], places: Iterable[Place], word: str) -> dict[Place, str]:
    """The kind of each of `places` that is no comment. A file that cannot be parsed has only names."""
    places = [place for place in places if _language(documents[place[0]])]
    found = _for_each(documents, places, word, _kind)
    return {place: kind for place in places if (kind := found.get(place, NAME))}


def name_among(document: Document, places: list[Place], word: str) -> Place:
    """Which of the `places` inside a definition is its own name, and not a type, a decorator or a recursive call."""
    line, column = document.line_and_column(places[0][1])
    if len(places) == 1 or document.lines[line][:column].split() in (["class"], ["def"]):  # which spares a parse
        return places[0]
    distances = _for_each({document.path: document}, places, word, _distance)
    return min(places, key=lambda place: distances.get(place, 0))


def _language(document: Document) -> str:
    language = language_of(document.path, document.text) or ""
    return language if has_outline(document.path, document.text) and language != "markdown" else ""


def _for_each(
    documents: dict[str, Document], places: list[Place], word: str, judge: Callable[[Node, bytes], T]
) -> dict[Place, T]:
    offsets: dict[str, list[int]] = {}
    for path, offset in places:
        offsets.setdefault(path, []).append(offset)

    def work(path: str) -> list[T]:
        document = documents[path]
        root = grammars.parse(_language(document), source := document.text.encode())
        starts = map(document.byte, offsets[path])
        return [judge(root.descendant_for_byte_range(at, at + len(word.encode())) or root, source) for at in starts]

    results = zip(offsets, isolated(work, list(offsets), FILE_SECONDS), strict=True)
    return {(path, at): one for path, found in results if found for at, one in zip(offsets[path], found, strict=True)}


def _kind(node: Node, source: bytes) -> str:
    if "string" in node.type:
        holder = next((each for each in _ancestors(node) if "string" not in each.type), node)
        statement = next((each for each in _ancestors(node) if each.type == "expression_statement"), node)
        if source.startswith(b"__all__", statement.start_byte) and (node.text or b"").decode().isidentifier():
            return EXPORT
        return "" if holder.type in ("expression_statement", "import_statement", "export_statement") else STRING
    if node.child_count or not any(part in node.type for part in _IDENTIFIERS):
        return ""
    if node.type == "shorthand_property_identifier":
        return SHORTHAND
    labels = node.parent and node.parent.type == "keyword_argument" and not node.prev_sibling
    follows = source[max(node.start_byte - 200, 0) : node.start_byte].rstrip(b" ").endswith((b".", b"->"))
    return MEMBER if labels or follows or node.type in ("property_identifier", "field_identifier") else NAME


def _distance(node: Node, source: bytes) -> int:
    """The depth of an identifier in the tree, or much more for anything that cannot be a definition's name."""
    path = [node, *_ancestors(node)]
    is_type = any(each.parent and each.parent.child_by_field_name("type") == each for each in path[:3])
    aside = is_type or _kind(node, source) not in CODE or any(each.type in _NOT_THE_NAME for each in path)
    return len(path) + 1000 * aside


def _ancestors(node: Node) -> Iterable[Node]:
    while parent := node.parent:
        yield (node := parent)
