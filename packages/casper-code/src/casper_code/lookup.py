"""Finding definitions by name, in one file or in many."""

from __future__ import annotations

import re
import time

from casper_code.definitions import structures
from casper_code.languages import has_outline, language_of, source_of
from casper_code.outline import DEEPEST, NOTE_BYTES, counted, fitted, listing, read, rows, sample, size, span
from casper_code.rules.common import DECLARATION, VARIABLE
from casper_code.rules.python import may_define
from casper_core.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_code.rules.common import Definition

_SEPARATOR = re.compile(r"\.prototype\.|->|[.:#\\$]")  # Box.get, Box::get, Box#get, Box::$size, App\Box
_COMPUTED = re.compile(r"""(?:\.prototype)?\[["']?([\w.]+)["']?\]""")  # Box[Symbol.iterator], Box["get"]
_RANKS = {DECLARATION: 1, VARIABLE: 2}
_MOST_CHOICES = 20
_CHOICES_BYTES = 4000
_SEARCH_SECONDS = 15
_MOST_HELD = 200 << 20  # characters of text
_LONG_LINE_BYTES = 1000


class Match:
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
    """The primitive `code.definition`: where `symbol` is defined, or None and why there is not just one answer."""
    found = read(path, text)
    if isinstance(found, str):
        return None, found
    wanted, every = _parts(symbol), named(path, found["definitions"])
    matches = _ending_in(wanted, every)
    if not matches:
        damaged = f" Line {found['error']} could not be parsed, so try grep too." if found["error"] else ""
        return None, f"{path} has no definition of `{symbol}`. {_nearest(wanted, every)}{damaged}"

    choices = _best(wanted, matches)
    if len(choices) > 1:
        same = all(choice.parts == choices[0].parts for choice in choices)
        how = "read one with offset and limit" if same else "give more of its name, or use offset and limit"
        lines = [match.row() for match in sorted(matches, key=lambda match: match not in choices)[:_MOST_CHOICES]]
        more = [f"({len(matches) - len(lines)} more; outline name= lists them)"] * (len(matches) > len(lines))
        return None, "\n".join([f"`{symbol}` names {len(matches)} definitions in {path}; {how}:", *lines, *more])
    others = [f"{'.'.join(match.parts)} at {span(match.definition)}" for match in matches if match is not choices[0]]
    note = f"(also of that name: {sample(others)})" if others else None
    return _position(choices[0].definition, source_of(text)) | {"note": note}, None


class Search:
    """A search for where `name` is defined. It is given files in order, until it has more answers than fit."""

    def __init__(self, name: str, budget: int = _CHOICES_BYTES) -> None:
        self._name = name
        self._wanted = _parts(name)
        self._room = budget - NOTE_BYTES
        self._ends = time.monotonic() + _SEARCH_SECONDS
        self._given: list[dict[str, str]] = []
        self.matches: list[Match] = []
        self._unparsed: list[str] = []
        self._damaged: list[str] = []
        self._unknown: list[str] = []  # the files in no language with an outline

    def add(self, texts: dict[str, str]) -> bool:
        """Search `texts`, which are by path, and return whether more are wanted."""
        self._unknown += [path for path, text in texts.items() if not has_outline(path, text)]
        texts = {path: text for path, text in sorted(texts.items()) if has_outline(path, text)}
        self._given.append(texts)
        likely = {path: text for path, text in texts.items() if self._is_likely(path, text)}
        for path, found in structures(likely).items():
            if not found:
                self._unparsed.append(path)
                continue
            self.add_definitions(path, found["definitions"])
            if found["error"]:
                self._damaged.append(path)
        held = sum(len(text) for given in self._given for text in given.values())
        return len(self._rows()) == len(self.matches) and held < _MOST_HELD and time.monotonic() < self._ends

    def add_definitions(self, path: str, definitions: list[Definition]) -> None:
        self.matches += _ending_in(self._wanted, named(path, definitions))

    def single(self, mentions: int) -> list[Match]:
        """The definitions of the one thing that the name stands for (overloads are several), or a failure."""
        if not self.matches:
            raise Failure(self.report(0, mentions))
        proper = [match for match in self.matches if match.rank != 1 and language_of(match.path) != "markdown"]
        proper.sort(key=lambda match: match.path.endswith(".pyi"))
        paths = {match.path.replace(".pyi", ".py") for match in proper or self.matches}  # a stub goes with its module
        best = _best(self._wanted, proper or self.matches)
        if len(paths) > 1 or any(match.parts != best[0].parts for match in best):
            how = "give `path`, or more of its name" if len(paths) > 1 else "give more of its name"
            head = f"`{self._name}` names {len(self.matches)} definitions; {how}:"
            raise Failure("\n".join([head, *self._found(members=False)]))
        if self._unparsed:
            raise Failure(f"the parser gave up on {sample(self._unparsed)}, which may define it too; give `path`")
        return best

    def report(self, unsearched: int = 0, mentions: int | None = None, unknown: list[str] | None = None) -> str:
        """The answer. In a tree, `mentions` files of any kind have the word.

        `unsearched` files were never given, and nor were the `unknown` ones, which have no outline.
        """
        lines = self._found() if self.matches else self._nothing(mentions)
        if (unknown := self._unknown + (unknown or [])) and mentions and not self.matches:
            lines.append(f"(in no language with an outline, so it may be defined there: {sample(sorted(unknown), 10)})")
        if unsearched:
            lines.append(f"({counted(unsearched, 'more file')} with that word not searched; narrow name, path or glob)")
        if self._unparsed:
            lines.append(f"(the parser gave up on {sample(self._unparsed)}; try grep)")
        if self._damaged and not self.matches:
            lines.append(f"(parts of {sample(self._damaged)} could not be parsed)")
        return "\n".join(lines)

    def _is_likely(self, path: str, text: str) -> bool:
        """False only for a file that cannot hold the definition."""
        if not all(word in text for word in re.findall(r"\w+", " ".join(self._wanted))):
            return False
        return language_of(path, text) != "python" or may_define(self._wanted[-1], text)

    def _rows(self) -> list[str]:
        self.matches.sort(key=lambda match: match.rank)
        return fitted((f"{sample([match.path])}:{match.row()}" for match in self.matches), self._room)

    def _found(self, members: bool = True) -> list[str]:
        """The matches. If one stands out, the definitions inside it follow it."""
        lines, best = self._rows(), self.matches[0]
        if left_out := len(self.matches) - len(lines):
            return [*lines, f"({left_out} more left out)"]
        inside = best.members() if members and all(match.rank > best.rank for match in self.matches[1:]) else []
        lines[1:1] = shown = fitted(inside, self._room - size(lines))
        if len(shown) < len(inside):
            lines.append(f"({counted(len(inside) - len(shown), 'more definition')} inside it left out)")
        return lines

    def _nothing(self, mentions: int | None) -> list[str]:
        nothing = f"no definition of `{self._name}`"
        if len(self._wanted) > 1:  # `User.save` may be inherited
            wider = Search(self._wanted[-1], self._room)
            complete = all(map(wider.add, self._given))
            if wider.matches:
                return [f"{nothing}; `{wider._name}` is in{'' if complete else ', among others'}:", *wider._found()]
        if mentions is not None:
            return [f"{nothing}; the word is in {counted(mentions, 'file')}{', which grep shows' if mentions else ''}"]
        return [nothing if any(self._given) else f"{nothing}: nothing there is in a language with an outline; use grep"]


def search(name: str, budget: int) -> dict[str, object]:
    """The primitive `code.search`: the methods of a new Search."""
    search = Search(name, budget)
    return {"add": search.add, "report": search.report}


def single(name: str, texts: dict[str, str]) -> str:
    """The primitive `code.single`: the path of the one file among `texts` that defines `name`."""
    search = Search(name)
    search.add(texts)
    return search.single(len(texts))[0].path


def _best(wanted: list[str], matches: list[Match]) -> list[Match]:
    """A definition comes before its prototype. A whole name comes before the end of one, or nothing could select it."""
    best = min((match.rank, match.parts != wanted) for match in matches)
    return [match for match in matches if (match.rank, match.parts != wanted) == best]


def _parts(name: str) -> list[str]:
    plain = _COMPUTED.sub(r".\1", name.replace("`", "").removesuffix("()"))
    return [part for part in map(str.strip, _SEPARATOR.split(plain)) if part] or [name]


def named(path: str, definitions: list[Definition]) -> list[Match]:
    """Every definition, once for each of its names."""
    scopes: list[list[str]] = []
    every = []
    for index, definition in enumerate(definitions):
        outer = [] if definition["parent"] is None else scopes[definition["parent"]]
        names = [outer + _parts(name) for name in dict.fromkeys(definition["names"])]
        scopes.append(names[0][-DEEPEST:])
        every += [Match(path, definitions, index, parts) for parts in names]
    return every


def _ending_in(wanted: list[str], every: list[Match]) -> list[Match]:
    return [match for match in every if match.parts[-len(wanted) :] == wanted]


def _nearest(wanted: list[str], every: list[Match]) -> str:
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
