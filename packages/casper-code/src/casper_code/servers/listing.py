"""Places as lines of a reply, by file, within a budget."""

from collections.abc import Callable, Iterable, Mapping

from casper_code.lookup import Match
from casper_code.outline import counted, fitted, sample, size
from casper_code.rules.common import VARIABLE
from casper_code.servers.documents import Document, Place
from casper_code.servers.project import Project

_WIDTH = 100
_HOLDER_BYTES = 24  # kept for each line, before its holder is known

Holders = Callable[[list[Document]], Mapping[str, list[Match]]]


def extent(places: Iterable[Place], noun: str) -> str:
    """As in `3 uses in 2 files`."""
    paths = [path for path, _ in places]
    return f"{counted(len(paths), noun)} in {counted(len(set(paths)), 'file')}"


def listed(project: Project, places: Iterable[Place], budget: int, holders: Holders | None = None) -> list[str]:
    """Each file with its lines while they fit, then files with only the numbers, and then a count of the rest.

    A place in a file that was not read has its line for an offset.
    """
    columns: dict[str, dict[int, int]] = {}  # of the first place on each line
    for path, offset in places:
        line, column = document.line_and_column(offset) if (document := project.documents.get(path)) else (offset, 0)
        columns.setdefault(path, {}).setdefault(line, column)
    brief = {
        path: f"{sample([project.name(path)])}: {', '.join(str(line + 1) for line in sorted(lines))}"
        for path, lines in columns.items()
    }

    room = max(budget - size(brief.values()), budget // 3)
    shown: dict[str, dict[int, str]] = {}
    for path, lines in columns.items():
        if document := project.documents.get(path):
            texts = {line: excerpt(document.lines[line], column) for line, column in sorted(lines.items())}
            if (cost := size(texts.values()) + len(texts) * (_HOLDER_BYTES if holders else 6) + len(path)) <= room:
                shown[path], room = texts, room - cost

    definitions = holders([project.documents[path] for path in shown]) if holders else {}
    rows = []
    for path, texts in shown.items():
        rows.append(sample([project.name(path)]))
        rows += [f" {line + 1} {_holder(definitions.get(path, []), line + 1)}{text}" for line, text in texts.items()]
    rest = [row for path, row in brief.items() if path not in shown]
    kept = fitted((excerpt(row, 0, budget // 4) for row in rest), budget - size(rows))
    more = (
        [f"({counted(len(rest) - len(kept), 'more file')} left out; grep shows them)"] if len(kept) < len(rest) else []
    )
    return [*rows, *kept, *more]


def excerpt(line: str, column: int, width: int = _WIDTH) -> str:
    """`line`, or the part of it around `column`."""
    start = column - width // 3 if len(line.strip()) > width and column > width * 2 // 3 else 0
    text = ("…" if start else "") + line[start:].strip()
    return text if len(text) <= width else text[: width - 1] + "…"


def _holder(definitions: list[Match], line: int) -> str:
    around = [each for each in definitions if each.definition["first"] <= line <= each.definition["last"]]
    around = [each for each in around if each.definition["role"] != VARIABLE or each.definition["first"] < line]
    return f"{'.'.join(max(around, key=lambda each: len(each.parts)).parts)[-_WIDTH:]}: " if around else ""
