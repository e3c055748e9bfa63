"""One pattern, spelled for ripgrep and for Python, so that both match the same lines."""

from __future__ import annotations

import re

from casper_core.errors import Failure

_TOKEN = re.compile(r"\\[xu]\{[0-9a-fA-F]{1,6}\}|\\.|\[:[a-z]+:\]|\[\^?\]?|\(\?<(?![=!])|.", re.DOTALL)
_SPECIAL = frozenset("\\.+*?()|[]{}^$#&-~")
_PLAIN = frozenset("!\"%',/:;=@_`")
_FOR_PYTHON = {r"\A": "^", r"\z": "$", r"\Z": "$", r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)", "(?<": "(?P<"}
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


class Pattern:
    """A regular expression or literal text to search for, as tokens."""

    def __init__(self, text: str, literal: bool, ignore_case: bool) -> None:
        self.ignore_case = ignore_case
        if literal:
            self._tokens = ["\\" + character if character in _SPECIAL else character for character in text]
        else:
            self._tokens = _TOKEN.findall(text)
        if any(token in ("\n", r"\n") and not in_set for token, in_set in self._tokens_in_context()):
            raise Failure("a pattern cannot hold a newline: grep matches one line at a time. Use `context` to see more")
        # A line's CR is not part of it, unless that is what is being looked for.
        self.crlf = not any(token in ("\r", r"\r") and not in_set for token, in_set in self._tokens_in_context())
        self.beyond_ascii = any(map(_beyond_ascii, self._tokens))
        self.looks_around = any(mark in text for mark in ("(?!", "(?<!"))

    def for_ripgrep(self) -> str:
        """The pattern for ripgrep, whose older versions refuse a needless backslash, as in `a\\/b`."""
        return "".join(token[1] if token[0] == "\\" and token[1:] in _PLAIN else token for token in self._tokens)

    def legacy_bytes(self) -> str | None:
        """For ripgrep: the bytes that stand for the pattern's letters in Latin-1 or Windows-1252, if any do."""
        found: set[int] = set()
        for token, in_set in self._tokens_in_context():
            if _beyond_ascii(token) and (in_set or len(token) > 1):
                found.update(range(0x80, 0x100))
            elif _beyond_ascii(token):
                found.update((token + token.swapcase()).encode("cp1252", "ignore"))
        listed = "".join(rf"\x{byte:X}" for byte in sorted(found) if byte > 0x7F)
        needs_ripgrep = r"\p" in self._tokens or r"\P" in self._tokens
        return f"(?-u:[{listed}])" if listed and not needs_ripgrep else None

    def compile(self) -> re.Pattern[str]:
        source = "".join(_for_python(token, in_set) for token, in_set in self._tokens_in_context())
        try:
            return re.compile(source, re.MULTILINE | (re.IGNORECASE if self.ignore_case else 0))
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            why = getattr(error, "msg", "it is too large")
            if why in (r"bad escape \p", r"bad escape \P"):
                why = r"\p{…} needs ripgrep, and a class that it knows"
            raise Failure(
                f"the pattern is not a valid regular expression: {why}. "
                "Escape special characters with a backslash, or set `literal` to search for the exact text"
            ) from None

    def _tokens_in_context(self) -> list[tuple[str, bool]]:
        """Each token, and whether it is inside `[…]`."""
        pairs, in_set = [], False
        for token in self._tokens:
            pairs.append((token, in_set))
            in_set = not _ends_set(token) if in_set else token[0] == "[" and token not in _CLASSES
        return pairs


def _beyond_ascii(token: str) -> bool:
    return not token.isascii() or token.startswith((r"\x", r"\u"))


def _ends_set(token: str) -> bool:
    return token in ("]", "[]", "[^]")


def _for_python(token: str, in_set: bool) -> str:
    if token.startswith((r"\x{", r"\u{")):
        return rf"\U{token[3:-1]:0>8}"
    if not in_set:
        return _FOR_PYTHON.get(token, token)
    # Python warns on stderr about a bare `[`, `||` and the like in a set.
    return _CLASSES.get(token) or ("\\" + token if token[0] in "[|&~" else token)
