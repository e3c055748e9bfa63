"""Why a pattern matched nothing: the like patterns that would have, each tried for real."""

from __future__ import annotations

import re

from casper_core.errors import Failure
from casper_core.search.contents import Contents
from casper_core.search.excerpts import Excerpt, read_lines
from casper_core.search.matcher import Matcher
from casper_core.search.pattern import Pattern
from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_core.search.scope import Scope
    from casper_core.system.encodings import Encoding

_SECONDS = 2
_WIDTH = 100
# What is an operator only after a backslash in grep's basic syntax, and only without one here.
_BASIC = {spelled: other for mark in "|()+?{}" for spelled, other in ((mark, "\\" + mark), ("\\" + mark, mark))}


def clues(pattern: Pattern) -> list[bytes]:
    """Words in lower case, one of which is in any text that `pattern` or a variant of it matches. One may be empty."""
    patterns = [pattern, *(variant for _, variant in _variants(pattern))]
    words = {max(re.split(rb"\W", text.lower()), key=len) for each in patterns for text in each.required}
    return [word for word in words if not any(other in word for other in words - {word})]


def explain_pattern(call: Call, scope: Scope, pattern: Pattern, given: Encoding | None, paths: list[str]) -> list[str]:
    """A hint for the first variant of `pattern` that matches in `paths`, with the first line that it matches."""
    with Deadline(_SECONDS):
        for change, variant in _variants(pattern) if paths else ():
            excerpts = {path: Excerpt(1, 0, 0, _WIDTH) for path in paths}
            for path, line in read_lines(Contents(scope, variant, given), Matcher(call, variant), excerpts, _WIDTH):
                return [f"{change} would match {scope.shown(path)}:{line['line']}:{line['text']}"]
    return []


def _variants(pattern: Pattern) -> Iterator[tuple[str, Pattern]]:
    """The valid patterns that may have been meant, the likeliest first, each with the arguments that ask for it."""
    seen = [(pattern.tokens, pattern.ignore_case)]
    changes = list(_changes(pattern))
    changes += [(f"{change} ignore_case=true", text, literal, True) for change, text, literal, _ in changes]
    for change, text, literal, ignore_case in changes:
        try:
            variant = Pattern(text, literal, ignore_case, pattern.multiline)
            if (variant.tokens, ignore_case) not in seen:
                seen.append((variant.tokens, ignore_case))
                if not variant.compile().search(""):  # `a\|` as `a|` matches every line, which says nothing
                    yield change, variant
        except Failure:
            continue


def _changes(pattern: Pattern) -> Iterator[tuple[str, str, bool, bool]]:
    text, literal, ignore_case = pattern.text, pattern.literal, pattern.ignore_case

    def respelled(tokens: list[str], why: str) -> tuple[str, str, bool, bool]:
        new = "".join(tokens)
        return f"{why}pattern={new}{' literal=false' if literal else ''}", new, False, ignore_case

    if not literal:
        yield "literal=true", text, True, ignore_case  # load(1)
        yield respelled(["|" if token == r"\|" else token for token in pattern.tokens], "")  # load\|save
        yield respelled([_BASIC.get(token, token) for token in pattern.tokens], "")  # \(re\)\?load
    else:
        yield "literal=false", text, False, ignore_case  # load|save
    yield "ignore_case=true", text, literal, True
    if pattern.multiline and not literal and "." in pattern.tokens:  # begin.*end
        yield respelled(["(?s)", text], "a dot stops at a line's end; ")
    if " " in text:  # `x = 1`, where the file has `x=1` or a tab
        yield respelled([r"\s*" if token == " " else token for token in pattern.tokens], "the spaces differ; ")
    if not text.isascii():  # é as one character, where the file has e and an accent
        from unicodedata import normalize

        for form in ("NFC", "NFD"):
            if (other := normalize(form, source := "".join(pattern.tokens))) != source:
                codes = [each if each.isascii() else rf"\x{{{ord(each):X}}}" for each in other]
                yield respelled(codes, "the Unicode form differs; ")
