"""The primitive `code.diagnose`: type errors, either all of some files' or those that a change brought about.

An untouched file may have thousands, so the second kind is found by asking twice: about the files as they are, and
then with the changed ones as they were.
"""

import os
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from casper_code.outline import counted, fitted, sample
from casper_code.servers import catalogue
from casper_code.servers.connection import Message, ServerFailure
from casper_code.servers.documents import Document
from casper_code.servers.project import Project
from casper_code.servers.session import Session
from casper_code.servers.users import module_name, users
from casper_core.call import Call

_WARNING = 2  # the protocol's severity; hints and the like are higher
_MESSAGE_WIDTH = 300
_BATCH = 64
_QUOTED = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*\"""")


class _Finding(NamedTuple):
    line: int
    message: str
    source: str  # the text of its line


_Key = Callable[[_Finding], object]
# An error is an old one if its words and its line are as before; or its words, on a line that was edited; or its line,
# with other names in the words, as after a rename.
_SAME: list[_Key] = [
    lambda each: (each.message, each.source),
    lambda each: each.message,
    lambda each: (_QUOTED.sub("", each.message), each.source),
]


def diagnose(call: Call, texts: dict[str, str], before: dict[str, str] | None, budget: int) -> tuple[str, bool]:
    """The reply about `texts`, and whether a server failed. With `before`, by path, only what has come since."""
    project = Project(call, texts)
    earlier = [project.document(path, text) for path, text in (before or {}).items()]
    groups: dict[tuple[str, str, str | None], list[Document]] = {}  # by all that a server is started with
    unserved, foreign = [], []
    for document in project.documents.values() if before is None else earlier:
        if not (server := project.server_of(document)):
            unserved.append(document.name)
        elif document.path not in project.documents and os.path.lexists(document.path):
            foreign.append(document.name)
        else:
            around = catalogue.directories(document.path, project.top)
            key = server.name, catalogue.root_of(server, around), catalogue.environment_of(around)
            groups.setdefault(key, []).append(document)

    found: dict[str, list[_Finding]] = {}
    notes, names, failed = [], set(), bool(unserved) and not groups
    if unserved:
        notes.append(f"no language server for {sample(unserved)}: {catalogue.UNSERVED}")
    if foreign:
        notes.append(f"(not checked, as ignored or outside the project: {sample(foreign)}; give `path` to check one)")
    for (_, root, _), group in groups.items():
        server = project.server_of(group[0])
        assert server
        near = [each for each in project.served_by(server) if each.path.startswith(root + "/")]
        documents = group if before is None else users(server.name, [each.path for each in group], near)
        try:
            with Session(project, server, group[0].path, documents) as session:
                now = _findings(session, [document.path for document in documents], server.seconds * 0.6)
                found |= now if before is None else _new(session, now, group)
        except ServerFailure as failure:
            failed = True
            notes.append(f"{sample([document.name for document in group])} could not be checked: {failure}")
            continue
        names.add(session.name)
        if left := len(documents) - len(now):
            notes.append(f"({counted(left, 'more file')} not checked, for lack of time; give `path` to check one)")
    return "\n".join(
        _report(project, found, sorted(names), before is not None, budget) + notes
    ) or "no source files", failed


def _findings(session: Session, paths: list[str], spare: float = 0) -> dict[str, list[_Finding]]:
    """What is wrong in the first of `paths`, as far as the server gets while it has `spare` seconds left."""
    found: dict[str, list[_Finding]] = {}
    for start in range(0, len(paths), _BATCH):
        if found and session.connection.seconds_left < spare:
            break
        batch = paths[start : start + _BATCH]
        for path, items in zip(batch, session.diagnostics(batch), strict=True):
            serious = [item for item in items if (item.get("severity") or 1) <= _WARNING]
            found[path] = sorted(_finding(session.documents[path], item) for item in serious)
    return found


def _finding(document: Document, item: Message) -> _Finding:
    line, _ = document.line_and_column(document.offset(item["range"]["start"]))
    message = " ".join(item["message"].partition("\n\n")[0].split())[:_MESSAGE_WIDTH]
    warning = "warning: " if item.get("severity") == _WARNING else ""
    return _Finding(line + 1, warning + message, document.lines[line].strip())


def _new(session: Session, now: dict[str, list[_Finding]], earlier: list[Document]) -> dict[str, list[_Finding]]:
    """Of what is wrong `now`, that which was not with the `earlier` texts."""
    if not (faulty := [path for path in now if now[path]]):
        return now
    session.replace(earlier)
    # A server may not find a deleted file though it is given the text, so an error that names one is never old.
    gone = {module_name(each.path) for each in earlier if not os.path.lexists(each.path)}
    for path, old in _findings(session, faulty).items():
        old = [each for each in old if gone.isdisjoint(re.findall(r"[\w-]+", " ".join(_QUOTED.findall(each.message))))]
        for key in _SAME:
            now[path], old = _without(now[path], old, key)
    return now


def _without(these: list[_Finding], those: list[_Finding], key: _Key) -> tuple[list[_Finding], list[_Finding]]:
    """Both lists, less the pairs that have the same `key`."""
    shared = Counter(map(key, these)) & Counter(map(key, those))

    def rest(findings: list[_Finding]) -> list[_Finding]:
        left, kept = shared.copy(), []
        for each in findings:
            left[key(each)] -= 1
            if left[key(each)] < 0:
                kept.append(each)
        return kept

    return rest(these), rest(those)


def _report(project: Project, found: dict[str, list[_Finding]], names: list[str], new: bool, budget: int) -> list[str]:
    if not names:
        return []
    rows = [f"{sample([project.name(path)])}:{each.line}: {each.message}" for path in found for each in found[path]]
    rows = list(dict.fromkeys(rows))
    noun = "new error" if new else "error"
    head = counted(len(rows), noun) if rows else f"no {noun}s"
    shown = fitted(rows, budget)
    more = [f"({len(rows) - len(shown)} more left out; give `path` for one file's)"] if len(shown) < len(rows) else []
    return [f"{head} ({' and '.join(names)} checked {counted(len(found), 'file')})", *shown, *more]
