"""The primitive `code.references`: where a symbol is used."""

from functools import partial

from casper_code.servers import identifiers, symbols
from casper_code.servers.catalogue import UNSERVED
from casper_code.servers.connection import ServerFailure
from casper_code.servers.documents import Place
from casper_code.servers.listing import extent, listed
from casper_code.servers.project import Project
from casper_code.servers.session import Session
from casper_code.servers.symbols import Symbol
from casper_core.call import Call


def references(call: Call, name: str, path: str, texts: dict[str, str], foreign: dict[str, str], budget: int) -> str:
    """The reply for the symbol `name` that is defined at `path`.

    `texts` are the project's files that have its last word, and `foreign` any others at `path`.
    """
    project = Project(call, texts | foreign)
    symbol = symbols.find(project, name, path)
    try:
        with session_for(project, symbol) as session:
            found = {*map(session.place_of, session.references(session.with_declarations(symbol.places)))}
            if not found:
                raise ServerFailure(f"{session.name} does not know this definition")
            uses = sorted(found - set(symbol.places))
            lines = [f"{symbol.label}: {extent(uses, 'use') if uses else 'no uses'}, says {session.name}"]
            lines += listed(project, uses, budget * 3 // 4, partial(symbols.holders, session))
            others = f"that {session.name} did not confirm"
    except ServerFailure as failure:
        kinds = identifiers.kinds(project.documents, mentions(project, symbol), symbol.word)
        found = {place for place, kind in kinds.items() if kind in identifiers.CODE}
        uses = sorted(found - set(symbol.places))
        lines = [
            f"({failure})",
            f"{symbol.label}: the parser finds {extent(uses, 'identifier')} spelt so, which may name other things",
            *listed(project, uses, budget * 3 // 4, partial(symbols.holders, None)),
        ]
        others = "that are no identifiers"
    if rest := [place for place in mentions(project, symbol) if place not in found and place not in symbol.places]:
        lines += [f"the word also stands in {extent(rest, 'place')} {others}:", *listed(project, rest, budget // 4)]
    return "\n".join(lines)


def session_for(project: Project, symbol: Symbol) -> Session:
    if not (server := project.server_of(symbol.document)):
        raise ServerFailure(f"no language server for {symbol.document.name}: {UNSERVED}")
    return Session(project, server, symbol.document.path, project.served_by(server))


def mentions(project: Project, symbol: Symbol) -> list[Place]:
    """Everywhere that the symbol's word stands, its own language first."""
    server = project.server_of(symbol.document)
    documents = sorted(project.documents.values(), key=lambda each: (project.server_of(each) is not server, each.path))
    return [place for document in documents for place in document.places(symbol.word)]
