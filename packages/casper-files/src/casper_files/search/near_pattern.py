"""Why a pattern matched nothing: the like patterns that would have, each tried for real."""

from __future__ import annotations

import re

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline
from casper_files.search.contents import Contents
from casper_files.search.counts import MatchCounts
from casper_files.search.excerpts import Excerpt, read_lines
from casper_files.search.expression import python
from casper_files.search.expression.tree import Reference, parts
from casper_files.search.matcher import Matcher
from casper_files.search.pattern import Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from casper_core.system.encodings import Encoding
    from casper_files.search.scope import Scope

_SECONDS = 2
_WIDTH = 100
_TOKEN = re.compile(r"\\[xu]\{[0-9a-fA-F]{1,6}\}|\\.|\[:[a-z]+:\]|\[\^?\]?|.", re.DOTALL)
_SPECIAL = frozenset("\\.+*?()|[]{}^$#&-~")
# What is an operator only after a backslash in grep's basic syntax, and only without one here.
_BASIC = {spelled: other for mark in "|()+?{}" for spelled, other in ((mark, "\\" + mark), ("\\" + mark, mark))}


def clues(pattern: Pattern) -> list[bytes]:
    """Words in lower case, one of which is in any text that `pattern` or a variant of it matches. One may be empty."""
    patterns = [pattern, *(variant for _, variant in _variants(pattern))]
    words = {max(re.split(rb"\W", text.lower()), key=len) for each in patterns for text in each.required}
    return [word for word in words if not any(other in word for other in words - {word})]


def explain_pattern(scope: Scope, pattern: Pattern, given: Encoding | None, paths: list[str]) -> list[str]:
    """A hint for the first variant of `pattern` that matches in `paths`, with the first line that it matches."""
    variants = list(_variants(pattern)) if paths else []
    if len(variants) > 1 and (either := _either([variant for _, variant in variants])):  # one pass rules most files out
        counter = MatchCounts(scope, Contents(scope, either, given), Matcher(either), [])
        counter.count(paths, Deadline(_SECONDS))
        paths = sorted(counter.counts) or (paths if counter.timed_out else [])
    with Deadline(_SECONDS):
        for change, variant in variants if paths else ():
            excerpts = {path: Excerpt(1, 0, 0, _WIDTH) for path in paths}
            for path, line in read_lines(Contents(scope, variant, given), Matcher(variant), excerpts, _WIDTH):
                return [f"{change} would match {scope.shown(path)}:{line['line']}:{line['text']}"]
    return []


def _either(patterns: list[Pattern]) -> Pattern | None:
    """A pattern that matches where any of them does, unless their groups would be mistaken for each other."""
    texts = [f"(?{'i' * each.ignore_case}:{''.join(_tokens(each))})" for each in patterns]
    if any(isinstance(node, Reference) for each in patterns for node in parts(each.tree)):
        return None
    try:
        return Pattern(patterns[0].call, "|".join(texts), multiline=patterns[0].multiline)
    except Failure:
        return None


def _tokens(pattern: Pattern) -> list[str]:
    """Its text in pieces, each of which may be spelled another way."""
    if pattern.literal:
        return ["\\" + character if character in _SPECIAL else character for character in pattern.text]
    return _TOKEN.findall(pattern.text)


def _in_context(tokens: list[str]) -> list[tuple[str, bool]]:
    """Each token, and whether it is inside `[…]`."""
    pairs, in_set = [], False
    for token in tokens:
        pairs.append((token, in_set))
        in_set = token not in ("]", "[]", "[^]") if in_set else token[0] == "[" and not token.endswith(":]")
    return pairs


def _variants(pattern: Pattern) -> Iterator[tuple[str, Pattern]]:
    """The valid patterns that may have been meant, the likeliest first, each with the arguments that ask for it."""
    seen = [(_tokens(pattern), pattern.ignore_case)]
    changes = list(_changes(pattern))
    changes += [(f"{change} ignore_case=true", text, literal, True) for change, text, literal, _ in changes]
    for change, text, literal, ignore_case in changes:
        try:
            variant = Pattern(pattern.call, text, literal, ignore_case, pattern.multiline)
            if (_tokens(variant), ignore_case) not in seen:
                seen.append((_tokens(variant), ignore_case))
                if not variant.expression(python.whole).search(
                    ""
                ):  # `a\|` as `a|` matches every line, which says nothing
                    yield change, variant
        except Failure:
            continue


def _changes(pattern: Pattern) -> Iterator[tuple[str, str, bool, bool]]:
    text, literal, ignore_case = pattern.text, pattern.literal, pattern.ignore_case
    tokens = _in_context(words := _tokens(pattern))

    def instead(new: str, why: str) -> tuple[str, str, bool, bool]:
        return f"{why}pattern={new}{' literal=false' if literal else ''}", new, False, ignore_case

    def respelled(spell: Callable[[str], str], why: str = "") -> tuple[str, str, bool, bool]:
        return instead("".join(token if in_set else spell(token) for token, in_set in tokens), why)

    if not literal:
        yield "literal=true", text, True, ignore_case  # load(1)
        yield respelled(lambda token: "|" if token == r"\|" else token)  # load\|save
        yield respelled(lambda token: _BASIC.get(token, token))  # \(re\)\?load
    else:
        yield "literal=false", text, False, ignore_case  # load|save
    yield "ignore_case=true", text, literal, True
    if pattern.multiline and not literal and "." in words:  # begin.*end
        yield instead("(?s)" + text, "a dot stops at a line's end; ")
    if " " in text:  # `x = 1`, where the file has `x=1` or a tab
        yield respelled(lambda token: r"\s*" if token == " " else token, "the spaces differ; ")
    # é as one character, where the file has e and an accent. In a set, those two would each match alone.
    if not text.isascii() and all(token.isascii() for token, in_set in tokens if in_set):
        from unicodedata import normalize

        for form in ("NFC", "NFD"):
            if (other := normalize(form, source := "".join(words))) != source:
                yield instead(_in_codes(other), "the Unicode form differs; ")
    if not text.isascii() or not {'"', r"\"", r"\\"}.isdisjoint(words):  # `x = "é"`, in a notebook
        yield respelled(lambda token: _in_json(token, False), "JSON escapes it; ")
        yield respelled(lambda token: _in_json(token, True), "JSON escapes it; ")


def _in_codes(text: str) -> str:
    return "".join(each if each.isascii() else rf"\x{{{ord(each):X}}}" for each in text)


def _in_json(token: str, ascii_only: bool) -> str:
    """A pattern for `token` as a JSON string spells it."""
    import json

    if token in ('"', r"\"", r"\\") or (len(token) == 1 and not token.isascii()):
        return json.dumps(token[-1], ensure_ascii=ascii_only)[1:-1].replace("\\", r"\\")
    return token
