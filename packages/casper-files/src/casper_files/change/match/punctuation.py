"""Keeping the file's spaces, quotes, dashes and accents in the parts of a line that a loose change leaves alone."""

from __future__ import annotations

import re

from casper_core.errors import Failure
from casper_files.change.diff.alignment import differences
from casper_files.change.match.loose import QUOTES, SPACES, is_mark

_AS_LETTER = "\u01c2"  # stands for a separate accent, so that `é` is one token whether or not it is one character
_TOKEN = re.compile(rf"([{SPACES}]*+)(\w+|\n|.{_AS_LETTER}*)")
_STRING = re.compile(
    r"""(?<!\\)("{3}|"(?!""))(?:\\.|[^\\\n])*?\1|(?<![\w\\])[bfru]{0,2}('{3}|'(?!''))(?:\\.|[^\\\n])*?\2"""
)
# What some language reads in one way between single quotes, and in another between double ones.
_ACTIVE = frozenset("$`\\#@" + QUOTES)
_FUSING = re.compile(r"\w\w|[-+*/<>&|=!.:]{2}")


class _Tokens:
    """Words and signs, the gap before each, and the quoted string that each is part of. `text` ends in a line feed."""

    def __init__(self, text: str) -> None:
        self.gaps: list[str] = []
        self.texts: list[str] = []
        self.strings: list[re.Match[str] | None] = []
        strings = _STRING.finditer(text)
        string = next(strings, None)
        marks = {ord(character): _AS_LETTER for character in set(text) if is_mark(character)}
        for token in _TOKEN.finditer(text.translate(marks) if marks else text):
            while string and string.end() <= token.start(2):
                string = next(strings, None)
            self.gaps.append(token[1])
            self.texts.append(text[token.start(2) : token.end()])
            self.strings.append(string if string and string.start() <= token.start(2) else None)

    def members(self) -> dict[re.Match[str], list[int]]:
        """The tokens of each string."""
        members: dict[re.Match[str], list[int]] = {}
        for at, string in enumerate(self.strings):
            if string:
                members.setdefault(string, []).append(at)
        return members

    def keys(self) -> list[str]:
        """What is in a string is never the same as what is outside one."""
        return [f" {text}" if string else text for text, string in zip(self.texts, self.strings, strict=True)]


def merge_tokens(sent: str, real: str, new: str) -> str:
    """`new`, with the tokens that it shares with `sent` spelled as in `real`, which `sent` matches loosely.

    Changing `f('a',1)` to `f('a',2)`, where the file has `f("a", 1)`, gives `f("a", 2)`.
    """
    old, file, ours = _Tokens(sent), _Tokens(real), _Tokens(new)
    if len(old.texts) != len(file.texts):
        return new
    origins = _origins(old, ours)
    gaps = _gaps(old, file, ours, origins)
    requoted = _requoted_strings(old, file, ours, origins)
    texts = [
        file.texts[origins[at]] if at in origins and (text not in QUOTES or not string or string in requoted) else text
        for at, (text, string) in enumerate(zip(ours.texts, ours.strings, strict=True))
    ]
    return "".join(gap + text for gap, text in zip(gaps, texts, strict=True))


def require_sure_quotes(sent: str, real: str, removed: str, added: str) -> None:
    """Fail if what is added could mean something else between the file's quotes.

    A string of several lines keeps those quotes. So `$HOME` cannot be added to one that was sent in single quotes,
    where the file has double ones. The same goes for a backtick and a backslash.
    """
    if all(added.count(sign) <= removed.count(sign) for sign in "$`\\"):
        return
    old, file = _Tokens(sent), _Tokens(real)
    for ours, theirs, string in zip(old.texts, file.texts, old.strings, strict=False):
        if not string and {ours, theirs} == {"'", '"'}:
            raise Failure(
                "the file has other quotes there, which may change what the new text means. Copy them exactly"
            )


def _origins(old: _Tokens, new: _Tokens) -> dict[int, int]:
    """For each token of `new` that is shared, where it is in `old`."""
    origins: dict[int, int] = {}
    i = j = 0
    # With unlike ends the two are lined up from the start, and a line that is appended takes nothing from the last.
    for start, end, new_start, new_end in differences([*old.keys(), "old end"], [*new.keys(), "new end"]):
        origins.update(zip(range(j, new_start), range(i, start), strict=True))
        i, j = end, new_end
    whole = {string[0]: tokens for string, tokens in old.members().items()}
    for string, tokens in new.members().items():
        was = old.strings[origins[tokens[0]]] if tokens[0] in origins else None
        if string[0] in whole and not (was and was[0] == string[0]):  # it has moved
            origins.update(zip(tokens, whole[string[0]], strict=True))
    return origins


def _gaps(old: _Tokens, file: _Tokens, new: _Tokens, origins: dict[int, int]) -> list[str]:
    """The whitespace before each token of `new`. Beside a shared token it is the file's, unless the change is to it.

    Changing `a+b` to `a+c` in `a + b` gives `a + c`.
    """
    gaps, shared, used = list(new.gaps), set(origins.values()), set()
    for at, gap in enumerate(new.gaps):
        after = origins[at - 1] + 1 if at - 1 in origins else None
        source = origins.get(at, after)
        if source is None or source == len(old.gaps) or old.gaps[source] != gap:
            continue
        if not (at in origins and (source == after or at == source == 0)):  # one of its sides is new
            sides = new.texts[at - 1][-1] + new.texts[at][0]
            if source in used or "\n" in sides or "\n" in (old.texts[source - 1], old.texts[source]):
                continue
            exchanged = (at in origins) != (at - 1 in origins) and not {source - 1, source} <= shared
            if bool(gap) != bool(file.gaps[source]) and (not exchanged or _FUSING.match(sides)):
                continue
        gaps[at] = file.gaps[source]
        used.add(source)
    return gaps


def _requoted_strings(old: _Tokens, file: _Tokens, new: _Tokens, origins: dict[int, int]) -> set[re.Match[str]]:
    """The strings of `new` that can keep the file's quotes: each was one string, and gains nothing that they affect.

    Where the file has `'a b'`, changing `"a b"` to `"a c"` gives `'a c'`, but `"a $c"` stays as it was sent. So does a
    string that outgrows the file's `'c'`, which may be a character literal.
    """
    kept = set()
    for string, tokens in new.members().items():
        if any(at not in origins and new.texts[at] in _ACTIVE for at in tokens):
            continue
        was, *others = {old.strings[origins[at]] for at in tokens if new.texts[at] in QUOTES}
        was_a_character = was and len(was[0]) == 3 != len(string[0]) and file.texts[origins[tokens[-1]]] == "'"
        if not (others or was_a_character):
            kept.add(string)
    return kept
