"""From a name, as `outline` takes it, to the places that define it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from casper_code.definitions import structures
from casper_code.languages import has_outline, language_of
from casper_code.lookup import Match, Search, named
from casper_code.rules.common import FUNCTION, TYPE, VARIABLE
from casper_code.servers import identifiers
from casper_code.servers.documents import Document, Place
from casper_code.servers.project import Project
from casper_code.servers.session import Session
from casper_core.errors import Failure

if TYPE_CHECKING:
    from casper_code.rules.common import Definition

_ROLES = {6: FUNCTION, 9: FUNCTION, 12: FUNCTION} | dict.fromkeys(
    (7, 8, 13, 14, 22), VARIABLE
)  # by the protocol's kind


class Symbol(NamedTuple):
    name: str  # in full
    word: str
    document: Document
    places: list[Place]  # of its name: several for overloads, or for a property and its setter
    match: Match

    @property
    def is_member(self) -> bool:
        return len(self.match.parts) > 1

    @property
    def label(self) -> str:
        return f"{self.name} ({self.document.name}:{self.document.line_and_column(self.places[0][1])[0] + 1})"


def find(project: Project, name: str, path: str) -> Symbol:
    """The one symbol of that name that is defined in or beneath `path`."""
    within = project.real(path) if path else project.top
    documents = [each for each in project.documents.values() if f"{each.path}/".startswith(within.rstrip("/") + "/")]
    code = {each.name: each for each in documents if language_of(each.path, each.text) != "markdown"}
    search = Search(name)
    search.add({each.name: each.text for each in code.values()})
    unparsed = [each for each in code.values() if not has_outline(each.path, each.text) and project.server_of(each)]
    while unparsed and not search.matches:  # a language that only a server of the user's can read
        server = project.server_of(unparsed[0])
        assert server
        theirs = [each for each in unparsed if project.server_of(each) is server]
        unparsed = [each for each in unparsed if each not in theirs]
        with Session(project, server, theirs[0].path, theirs) as session:
            for file, definitions in _from_server(session, theirs).items():
                search.add_definitions(project.name(file), definitions)

    matches = search.single(len(documents))
    document, parts = code[matches[0].path], matches[0].parts
    word = next(
        (own for own in re.findall(r"[\w$#]+", matches[0].definition["names"][0]) if own.strip("$#") == parts[-1]),
        parts[-1],
    )
    places = [place for match in matches if (place := _name_in(code[match.path], match.definition, word))]
    if not places:
        raise Failure(f"`{name}` has no name of its own in {document.name}, so nothing can refer to it; use grep")
    return Symbol(".".join(parts), word, document, places, matches[0])


def holders(session: Session | None, documents: list[Document]) -> dict[str, list[Match]]:
    """The definitions of each document, by path. A server that has parsed them already is much the quicker."""
    if session and session.offers("documentSymbol"):
        found = _from_server(session, documents)
    else:
        parsed = structures({each.path: each.text for each in documents if has_outline(each.path, each.text)})
        found = {path: structure["definitions"] for path, structure in parsed.items() if structure}
    return {path: named(path, definitions) for path, definitions in found.items()}


def _name_in(document: Document, definition: Definition, word: str) -> Place | None:
    inside = [
        place for place in document.places(word) if definition["start"] <= document.byte(place[1]) < definition["end"]
    ]
    if not inside or not has_outline(document.path, document.text):
        return inside[0] if inside else None
    return identifiers.name_among(document, inside, word)


def _from_server(session: Session, documents: list[Document]) -> dict[str, list[Definition]]:
    results = session.ask("documentSymbol", [document.path for document in documents], lenient=True)
    found: dict[str, list[Definition]] = {}
    for document, symbols in zip(documents, results, strict=True):
        _add(found.setdefault(document.path, []), document, symbols or (), None)
    return found


def _add(definitions: list[Definition], document: Document, symbols: Iterable[Any], parent: int | None) -> None:
    for symbol in symbols:
        role = _ROLES.get(symbol["kind"], TYPE)
        if role == VARIABLE and parent is not None and definitions[parent]["role"] != TYPE:
            continue  # a local one
        whole = symbol.get("range") or symbol["location"]["range"]
        own = symbol.get("selectionRange", whole)
        first, last = whole["start"]["line"] + 1, whole["end"]["line"] + 1
        # Servers write `(*Box).Get`, `impl Show for Box` or `get(int)`.
        name = re.sub(r"^\(\*?(\w+)[^)]*\)|^impl\b.* (?=\w)|[(<].*", r"\1", symbol["name"]) or symbol["name"]
        start, end = (document.byte(document.offset(own[side])) for side in ("start", "end"))
        definitions.append({
            "names": [name], "role": role, "signature": symbol["name"], "parent": parent,
            "top": first, "first": first, "last": last, "start": start, "end": end,
        })  # fmt: skip
        _add(definitions, document, symbol.get("children") or (), len(definitions) - 1)
