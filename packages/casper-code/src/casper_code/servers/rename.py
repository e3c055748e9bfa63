"""The primitive `code.rename`: the edits that rename a symbol.

A server's answer is only the start, since servers leave uses out and say nothing. Every other identifier that is spelt
the same is traced to its definition, and then the server is shown the result, to see that each name means what it did.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from casper_code.lookup import named
from casper_code.outline import sample
from casper_code.servers import identifiers, symbols
from casper_code.servers.catalogue import ending_of
from casper_code.servers.documents import Document, Place, offsets_of
from casper_code.servers.listing import extent, listed
from casper_code.servers.project import Project
from casper_code.servers.references import mentions, session_for
from casper_code.servers.session import Session
from casper_code.servers.symbols import Symbol
from casper_code.syntax.check import check
from casper_core.call import Call
from casper_core.errors import Failure

_REFUSAL_BYTES = 2000
_BY_TEXT = "`edit` with `glob` and `all` replaces text in many files"


class _Edit(NamedTuple):
    old: str
    new: str


def rename(
    call: Call,
    name: str,
    path: str,
    to: str,
    texts: dict[str, str],
    *,
    foreign: dict[str, str],
    unread: list[str],
    budget: int,
) -> dict[str, object]:
    """`edits` for `fs.splice`, and what to say once they are made.

    `texts` are the project's files that have the word, and `unread` those that may. `foreign` ones must not change.
    """
    project = Project(call, texts | foreign)
    symbol = symbols.find(project, name, path)
    _check_name(symbol, to)
    server = project.server_of(symbol.document)
    if missed := [file for file in unread if server and ending_of(file) in server.languages]:
        raise Failure(f"the rename might be partial, as {sample(missed)} could not be read")
    own = {real for real in map(project.real, texts) if real.startswith(project.top + "/")}
    _require_own(project, own, [path for path, _ in symbol.places])
    with session_for(project, symbol) as session:
        plan = _Plan(project, session, symbol, to, own)
        plan.verify()

    edits = plan.edits
    said = [f"renamed {symbol.label} to {to}: {extent(edits, 'place')}"]
    if plan.relatives:
        said.append(f"(with the methods that override it or that it overrides: {_some(project, plan.relatives)})")
    told = {*edits, *plan.unresolved, *plan.strings}
    for places, noun, rest in (
        (plan.unresolved, "possible use", f" that {session.name} is not sure of; look at each"),
        (plan.strings, "mention", ", in strings"),
        ([place for place in mentions(project, symbol) if place not in told], "other mention", ""),
    ):
        if places:
            said += [f"left {extent(places, noun)}{rest}:", *listed(project, places, budget // 3)]
    spliced = []
    for (file, offset), edit in sorted(edits.items()):
        line, column = project.documents[file].line_and_column(offset)
        spliced.append({"path": project.name(file), "line": line + 1, "column": column + 1, **edit._asdict()})
    return {"edits": spliced, "said": "\n".join(said)}


class _Plan:
    """The `edits` by place, the `definitions` that are renamed together, and what is left: `unresolved`, `strings`."""

    def __init__(self, project: Project, session: Session, symbol: Symbol, to: str, own: set[str]) -> None:
        self._project, self._session, self._symbol, self._to, self._own = project, session, symbol, to, own
        self.relatives: list[Place] = []
        self.edits: dict[Place, _Edit] = {}
        self._known: set[Place] = set()  # the places that the server gives as references
        self._words = {place for document in session.documents.values() for place in document.places(symbol.word)}
        self.definitions = [place for place in session.with_declarations(symbol.places) if place in self._words]
        self._add_answers(self.definitions)

        kinds = identifiers.kinds(session.documents, sorted(self._words - self.edits.keys()), symbol.word)
        code = [place for place, kind in kinds.items() if kind in identifiers.CODE]
        targets = dict(zip(code, session.targets("definition", code), strict=True))
        if symbol.is_member and session.server.name == "python":  # the servers of other languages do this themselves
            self._add_relatives([place for place in code if place in targets[place]])

        self._add_traced(targets, kinds)
        changed = {path for path, _ in self.edits}
        for place, kind in kinds.items():
            if kind == identifiers.EXPORT and place[0] in changed and not symbol.is_member:
                self.edits[place] = _Edit(symbol.word, to)
        _require_own(project, own, [path for path, _ in self.edits])

        self.strings = [place for place in kinds if place not in targets and place not in self.edits]
        left = [place for place in code if place not in self.edits]
        self.unresolved = [place for place in left if not targets[place] or targets[place] & set(self.definitions)]
        alone = [
            place
            for place in self.unresolved
            if kinds[place] != identifiers.MEMBER and not targets[place] and not symbol.is_member
        ]
        self.unresolved += [place for place in mentions(project, symbol) if place[0].endswith(session.server.embedded)]
        if doubts := self.unresolved if len(self.unresolved) > len(self.edits) else alone:
            raise Failure("\n".join([
                f"the rename would be partial: {session.name} finds {extent(self.edits, 'place')}, but cannot tell "
                f"what `{symbol.word}` is in {extent(doubts, 'other')}. Mend the imports or types; or {_BY_TEXT}",
                *listed(project, doubts, _REFUSAL_BYTES),
            ]))  # fmt: skip

    def _add_answers(self, places: list[Place]) -> None:
        """Add what the server would change for the definitions at `places`."""
        session, word, to = self._session, self._symbol.word, self._to
        for answer in session.ask("rename", places, newName=to):
            for uri, edit in _text_edits(answer or {}):
                _require_own(self._project, self._own & session.documents.keys(), [path := session.path_of(uri)])
                document = session.documents[path]
                start, end = (document.offset(edit["range"][side]) for side in ("start", "end"))
                old, new = document.text[start:end], edit["newText"]
                if "\n" in old + new or not (offsets_of(word, old) or offsets_of(to, new) or not old):
                    raise Failure(f"{session.name} would change more of {document.name} than a name")
                # TypeScript would keep the old name for those who import it through another module.
                self.edits[path, start] = _Edit(old, to if new == f"{to} as {word}" else new)
        if not self.edits.keys() >= set(places):
            raise Failure(f"{session.name} does not offer to rename this definition; {_BY_TEXT}")
        self._known |= {*map(session.place_of, session.references(places))} & self._words

    def _add_traced(self, targets: dict[Place, set[Place]], kinds: dict[Place, str]) -> None:
        """Add the identifiers that lead only to what is being renamed, or that the server knows as references."""
        word, to = self._symbol.word, self._to
        # A member's name that stands alone is a variable that was made from it.
        left = {place for place in targets if not self._symbol.is_member or kinds[place] == identifiers.MEMBER}
        while True:
            ours = {place for place, edit in self.edits.items() if edit.new == to}
            left -= self.edits.keys()
            traced = [place for place in left if (targets[place] <= ours if targets[place] else place in self._known)]
            if not traced:
                return
            for place in traced:
                self.edits[place] = _Edit(word, f"{word}: {to}" if kinds[place] == identifiers.SHORTHAND else to)

    def _add_relatives(self, others: list[Place]) -> None:
        """Add those of the `others` definitions that override one of ours, or that one of ours overrides."""
        candidates = self.definitions + others
        families = zip(candidates, self._session.targets("implementation", candidates), strict=True)
        groups, ours = [{place, *overrides} for place, overrides in families], set(self.definitions)
        while joined := [group for group in groups if group & ours and not group <= ours]:
            ours = ours.union(*joined)
        if relatives := sorted(ours & self._words - set(self.definitions)):
            self.definitions, self.relatives = self.definitions + relatives, relatives
            self._add_answers(relatives)

    def verify(self) -> None:
        """Fail unless, with the edits made, the new name is referred to from just the places that the old one was."""
        session, to = self._session, self._to
        moved: dict[Place, set[Place]] = {}  # where the new name stands, for each edit
        edited = [self._edited(session.documents[path], moved) for path in {path for path, _ in self.edits}]
        home = next(document for document in edited if document.path == self._symbol.document.path)
        if problem := check(home.path, self._symbol.document.text, home.text):
            raise Failure(f"`{to}` cannot be a name here: {home.name} would have a syntax error at line {problem[0]}")
        session.replace(edited)

        definitions = [place for definition in self.definitions for place in moved[definition]]
        words = {place for document in session.documents.values() for place in document.places(to)}
        found = {*map(session.place_of, session.references(definitions))} & words
        captured = found.difference(*moved.values())
        lost = [place for place in self._known & moved.keys() if not moved[place] & found]
        if captured or lost:
            where = _some(self._project, lost) if lost else _some(self._project, captured, session.documents)
            raise Failure(f"`{to}` would clash with a name or a keyword, and so mean something else at {where}")

    def _edited(self, document: Document, moved: dict[Place, set[Place]]) -> Document:
        parts: list[str] = []
        done = shift = 0
        for start in sorted(offset for path, offset in self.edits if path == document.path):
            old, new = self.edits[document.path, start]
            if start < done:
                raise Failure(f"{self._session.name} gave edits that overlap, in {document.name}")
            moved[document.path, start] = {(document.path, start + shift + at) for at in offsets_of(self._to, new)}
            parts += document.text[done:start], new
            done, shift = start + len(old), shift + len(new) - len(old)
        return Document(document.path, document.name, "".join(parts) + document.text[done:])


def _check_name(symbol: Symbol, to: str) -> None:
    if not re.sub(r"^#|\$", "_", to).isidentifier():
        raise Failure(f"`to` must be one plain name, such as `{symbol.word}2`, and {to[:80]!r} is not")
    if to == symbol.word:
        raise Failure(f"it is called `{to}` already")
    for other in named(symbol.match.path, symbol.match.definitions):
        if other.parts == [*symbol.match.parts[:-1], to]:
            raise Failure(f"`{to}` would clash with a name in the same scope: {symbol.document.name}:{other.row()}")


def _require_own(project: Project, own: set[str], paths: Iterable[str]) -> None:
    if outside := sorted({project.name(path) for path in paths if path not in own}):
        raise Failure(f"the rename would change what is outside the project, or ignored by it: {sample(outside)}")


def _text_edits(answer: Any) -> Iterator[tuple[str, Any]]:
    """Each edit of a workspace edit, in either of its forms, with its file's URI."""
    for change in answer.get("documentChanges") or ():
        if "kind" in change:
            raise Failure(f"the rename would also {change['kind']!s:.10} a file, which is not supported")
        yield from ((change["textDocument"]["uri"], edit) for edit in change["edits"])
    for uri, edits in ({} if answer.get("documentChanges") else answer.get("changes") or {}).items():
        yield from ((uri, edit) for edit in edits)


def _some(project: Project, places: Iterable[Place], documents: dict[str, Document] | None = None) -> str:
    found = [((documents or project.documents)[path], offset) for path, offset in sorted(places)]
    return sample([*{f"{document.name}:{document.line_and_column(at)[0] + 1}": None for document, at in found}], 5)
