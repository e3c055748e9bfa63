"""One pattern, spelled for ripgrep and for Python, so that both match the same lines."""

from __future__ import annotations

import re

from casper_core.errors import Failure

LONGEST_REQUIRED = 64

_TOKEN = re.compile(r"\\[xu]\{[0-9a-fA-F]{1,6}\}|\\.|\[:[a-z]+:\]|\[\^?\]?|\(\?<(?![=!])|.", re.DOTALL)
# What hides the text that a match must hold: `(?x)`, `(?#comment)`, `\x41`, a brace that is no count, or `a+*`.
_UNCLEAR = re.compile(r"\(\?[a-zA-Z-]*[x#]|\\[xuUNpP0-9]|(?:^|[^\\]|\\\\)\{(?![0-9,]+\})|\+[?+]*[*{]|\+[?+]+\?")
_SPECIAL = frozenset("\\.+*?()|[]{}^$#&-~")
_PLAIN = frozenset("!\"%',/:;=@_`")
_LINE_ANCHORS = {r"\A": "^", r"\z": "$", r"\Z": "$"}
_FOR_PYTHON = {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)", "(?<": "(?P<"}
_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:ascii:]": r"\x00-\x7f",
    "[:blank:]": r" \t",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "!-~",
    "[:lower:]": "a-z",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r" \t-\r",
    "[:upper:]": "A-Z",
    "[:word:]": "0-9A-Za-z_",
    "[:xdigit:]": "0-9A-Fa-f",
}

# A match in a passage: its first byte, and a byte of its last line.
Extent = tuple[int, int]


class Pattern:
    """A regular expression or literal text to search for, as tokens."""

    def __init__(self, text: str, literal: bool = False, ignore_case: bool = False, multiline: bool = False) -> None:
        self.text = text
        self.literal = literal
        self.ignore_case = ignore_case
        self.multiline = multiline
        if literal:
            self.tokens = ["\\" + character if character in _SPECIAL else character for character in text]
        else:
            self.tokens = _TOKEN.findall(text)
        outside_sets = {token for token, in_set in self.tokens_in_context() if not in_set}
        if not multiline and outside_sets & {"\n", r"\n"}:
            raise Failure("the pattern holds a newline, and grep matches one line at a time; set multiline=true")
        # A line's CR is not part of it, unless that is what is being looked for.
        self.crlf = not outside_sets & {"\r", r"\r"}
        self.looks_around = any(mark in text for mark in ("(?!", "(?<!"))
        self._folds = ignore_case or bool(re.search(r"\(\?[a-zA-Z]*i", text))
        self.required = self._required_texts()

    def could_match(self, data: bytes) -> bool:
        """False only if the pattern cannot match `data`, whichever extension of ASCII that is in."""
        if self._folds:
            data = data.lower()
        for text in self.required:  # noqa: SIM110 (it runs for every file, and a generator is slower)
            if text in data:
                return True
        return False

    def for_ripgrep(self) -> str:
        """The pattern for ripgrep, whose older versions refuse a needless backslash, as in `a\\/b`."""
        return "".join(
            token[1] if token[0] == "\\" and token[1:] in _PLAIN else _LINE_ANCHORS.get(token, token)
            for token in self.tokens
        )

    def compile(self) -> re.Pattern[str]:
        spellings = _FOR_PYTHON | ({r"\z": r"\Z"} if self.multiline else _LINE_ANCHORS)
        source = "".join(_for_python(token, in_set, spellings) for token, in_set in self.tokens_in_context())
        try:
            return re.compile(source, re.MULTILINE | (re.IGNORECASE if self.ignore_case else 0))
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            why = getattr(error, "msg", "it is too large")
            if why in (r"bad escape \p", r"bad escape \P"):
                why = r"\p{…} needs ripgrep, a class that it knows, and no `multiline`"
            raise Failure(
                f"the pattern is not a valid regular expression: {why}. "
                "Escape special characters with a backslash, or set `literal` to search for the exact text"
            ) from None

    def _required_texts(self) -> list[bytes]:
        """ASCII texts of which every match holds one: `def ` and `class` for `def \\w+|classe?`. One may be empty."""
        if _UNCLEAR.search("".join(self.tokens)):
            return [b""]
        choices, depth = [[""]], 0  # for each alternative, its runs of plain characters
        for token, in_set in self.tokens_in_context():
            runs = choices[-1]
            if in_set and token[0] == "[" and token not in _CLASSES:  # which ripgrep reads as a set within the set
                return [b""]
            if in_set:
                continue
            if token in ("(", "(?<", "{", ")", "}"):
                depth += -1 if token in ")}" else 1
                if depth < 0:
                    return [b""]
            if token in ("?", "*", "{"):
                runs[-1] = runs[-1][:-1]
            if token == "|" and not depth:
                choices.append([""])
            elif not depth and _is_plain(token) and not (self._folds and token in "iIkKsS"):  # which ı, K, ſ match
                runs[-1] += token[-1].lower() if self._folds else token[-1]
            else:
                runs.append("")
        return [max(runs, key=len)[:LONGEST_REQUIRED].encode() for runs in choices]

    def tokens_in_context(self) -> list[tuple[str, bool]]:
        """Each token, and whether it is inside `[…]`."""
        pairs, in_set = [], False
        for token in self.tokens:
            pairs.append((token, in_set))
            in_set = not _ends_set(token) if in_set else token[0] == "[" and token not in _CLASSES
        return pairs


def _is_plain(token: str) -> bool:
    """Whether it stands for one ASCII character, which is its last."""
    if len(token) == 1:
        return token.isascii() and token not in "\n\\.+*?()|[]{}^$"
    return token[0] == "\\" and (token[1:] in _SPECIAL or token[1:] in _PLAIN)


def _ends_set(token: str) -> bool:
    return token in ("]", "[]", "[^]")


def _for_python(token: str, in_set: bool, spellings: dict[str, str]) -> str:
    if token.startswith((r"\x{", r"\u{")):
        return rf"\U{token[3:-1]:0>8}"
    if not in_set:
        return spellings.get(token, token)
    # Python warns on stderr about a bare `[`, `||` and the like in a set.
    return _CLASSES.get(token) or ("\\" + token if token[0] in "[|&~" else token)
