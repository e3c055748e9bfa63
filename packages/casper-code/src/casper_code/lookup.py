"""Finding definitions by name, in one file or in many."""

from __future__ import annotations

import re

from casper_code.definitions import structures
from casper_code.languages import has_outline, language_of, source_of
from casper_code.outline import NOTE_BYTES, counted, fitted, listing, read, rows, sample, size, span
from casper_code.rules.common import DECLARATION, VARIABLE
from casper_code.rules.python import may_define

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_code.definitions import Definition

_SEPARATOR = re.compile(r"\.prototype\.|->|[.:#\\$]")  # Box.get, Box::get, Box#get, Box::$size, App\Box
_RANKS = {DECLARATION: 1, VARIABLE: 2}
_MOST_CHOICES = 20
_LONG_LINE_BYTES = 1000


class _Match:
    """A definition, under one of its names in full."""

    def __init__(self, path: str, definitions: list[Definition], index: int, parts: list[str]) -> None:
        self.path = path
        self.definitions = definitions
        self.definition = definitions[index]
        self.parts = parts
        self.rank = _RANKS.get(self.definition["role"], 0)

    def row(self) -> str:
        name = "" if self.definition["parent"] is None else f"{'.'.join(self.parts)}: "
        return f"{span(self.definition)} {name}{self.definition['signature']}"

    def members(self) -> list[str]:
        """The rows of the outline that are nested beneath it."""
        start, end = self.definition["start"], self.definition["end"]
        inside = [row for row in listing(self.definitions) if start < row[1]["start"] < end]
        return rows((depth - inside[0][0] + 1, definition) for depth, definition in inside)


def find_definition(path: str, text: str, symbol: str) -> tuple[dict[str, object] | None, str | None]:
    """The primitive `code.definition`: where the one definition of `symbol` is, or None and why there is not just one."""
    found = read(path, text)
    if isinstance(found, str):
        return None, found
    wanted, every = _parts(symbol), _named(path, found["definitions"])
    matches = _ending_in(wanted, every)
    if not matches:
        damaged = f" Line {found['error']} could not be parsed, so try grep too." if found["error"] else ""
        return None, f"{path} has no definition of `{symbol}`. {_nearest(wanted, every)}{damaged}"

    # A definition comes before its prototype. A whole name comes before the end of one, or nothing could select it.
    def distance(match: _Match) -> tuple[int, bool]:
        return match.rank, match.parts != wanted

    best = min(map(distance, matches))
    choices = [match for match in matches if distance(match) == best]
    if len(choices) > 1:
        same = all(choice.parts == choices[0].parts for choice in choices)
        how = "read one with offset and limit" if same else "give more of its name, or use offset and limit"
        lines = [match.row() for match in sorted(matches, key=distance)[:_MOST_CHOICES]]
        more = [f"({len(matches) - len(lines)} more; outline name= lists them)"] * (len(matches) > len(lines))
        return None, "\n".join([f"`{symbol}` names {len(matches)} definitions in {path}; {how}:", *lines, *more])
    others = [f"{'.'.join(match.parts)} at {span(match.definition)}" for match in matches if match is not choices[0]]
    note = f"(also of that name: {sample(others)})" if others else None
    return _position(choices[0].definition, source_of(text)) | {"note": note}, None


def search(name: str, texts: dict[str, str], budget: int, mentions: int | None = None) -> str:
    """The primitive `code.search`: where `name` is defined among `texts`, which are by path.

    `mentions` is how many files of any kind hold its last word, if a tree was searched.
    """
    wanted = _parts(name)
    texts = {path: text for path, text in sorted(texts.items()) if has_outline(path, text)}
    matches, unparsed, damaged = _search(wanted, texts)
    lines = []
    if not matches:
        lines.append(f"no definition of `{name}`")
        if len(wanted) > 1 and (matches := _search(wanted[-1:], texts)[0]):  # as for a method that is inherited
            lines[0] += f"; these define `{wanted[-1]}`:"
        elif mentions is not None:
            lines[0] += f"; grep shows the {counted(mentions, 'file')} with that word" if mentions else ", and no use"
        elif not texts:
            lines[0] += ": the file is not in a language with an outline; use grep"
    matches.sort(key=lambda match: match.rank)
    room = budget - NOTE_BYTES
    found = fitted([f"{sample([match.path])}:{match.row()}" for match in matches], room)
    notes = [f"({len(found)} of {len(matches)}; narrow name, path or glob)"] if len(found) < len(matches) else []
    if matches and not lines and all(match.rank > matches[0].rank for match in matches[1:]):
        members = matches[0].members()
        found[1:1] = shown = fitted(members, room - size(found))
        if len(shown) < len(members):
            notes.append(f"({counted(len(members) - len(shown), 'more definition')} inside it left out)")
    if unparsed:
        notes.append(f"(the parser gave up on {sample(unparsed)}; try grep)")
    if damaged and not matches:
        notes.append(f"(parts of {sample(damaged)} could not be parsed)")
    return "\n".join(lines + found + notes)


def _search(wanted: list[str], texts: Mapping[str, str]) -> tuple[list[_Match], list[str], list[str]]:
    """The matches, the files that the parser gave up on, and those in which it met an error."""
    words = [word for part in wanted for word in re.findall(r"\w+", part)]
    likely = {
        path: text
        for path, text in texts.items()
        if all(word in text for word in words) and (language_of(path, text) != "python" or may_define(wanted[-1], text))
    }
    matches, unparsed, damaged = [], [], []
    for path, found in structures(likely).items():
        if not found:
            unparsed.append(path)
            continue
        matches += _ending_in(wanted, _named(path, found["definitions"]))
        if found["error"]:
            damaged.append(path)
    return matches, unparsed, damaged


def _parts(name: str) -> list[str]:
    return [part for part in map(str.strip, _SEPARATOR.split(name.removesuffix("()"))) if part] or [name]


def _named(path: str, definitions: list[Definition]) -> list[_Match]:
    """Every definition, once for each of its names."""
    scopes: list[list[str]] = []
    every = []
    for index, definition in enumerate(definitions):
        outer = [] if definition["parent"] is None else scopes[definition["parent"]]
        names = [outer + _parts(name) for name in dict.fromkeys(definition["names"])]
        scopes.append(names[0])
        every += [_Match(path, definitions, index, parts) for parts in names]
    return every


def _ending_in(wanted: list[str], every: list[_Match]) -> list[_Match]:
    return [match for match in every if match.parts[-len(wanted) :] == wanted]


def _nearest(wanted: list[str], every: list[_Match]) -> str:
    from difflib import get_close_matches

    last_parts = {match.parts[-1].lower() for match in every[:5000]}
    close = get_close_matches(wanted[-1].lower()[:100], last_parts, cutoff=0.7)
    names = [".".join(match.parts) for part in close for match in every if match.parts[-1].lower() == part]
    near = f"Similar: {sample(list(dict.fromkeys(names)))}. " if names else ""
    return f"{near}`outline` lists the file's definitions, and with name= searches a directory."


def _position(definition: Definition, source: bytes) -> dict[str, object]:
    """Its lines. Where it shares them with much else, as in a minified file, its column and its size too."""
    start, end = definition["start"], definition["end"]
    before = source[source.rfind(b"\n", 0, start) + 1 : start]
    after = source[end : end + _LONG_LINE_BYTES + 1].partition(b"\n")[0]
    if len(before) + len(after) <= _LONG_LINE_BYTES:
        return {"first": definition["top"], "last": definition["last"]}
    first, column = source.count(b"\n", 0, start) + 1, len(before.decode(errors="replace")) + 1
    return {"first": first, "last": definition["last"], "column": column, "bytes": end - start}
