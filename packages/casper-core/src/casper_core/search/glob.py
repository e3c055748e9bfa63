"""The one glob matcher. `*`, `?` and `[a-z]` stay within a name, `**` crosses directories, `{a,b}` is either."""

from __future__ import annotations

import re

from casper_core.errors import Failure

_MOST_ALTERNATIVES = 1000
_MOST_CHARACTERS = 20_000
_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+[^\]/]*\]|\*+|.", re.DOTALL)


class Glob:
    """Matches paths relative to where the search starts. Without a slash it is a name at any depth; `!` negates."""

    def __init__(self, text: str) -> None:
        negated = text.startswith("!")
        alternatives = [_parts(each) for each in _expand(_TOKEN.findall(text[negated:]), text)]
        pattern = "|".join(map(_regex, alternatives))
        try:
            self.matches = re.compile(rf"(?!(?:{pattern})(?:/|\Z))" if negated else rf"(?:{pattern})\Z", re.S).match
        except re.error as error:
            raise Failure(f"{text} is not a glob: {error.msg}") from None

        # What a search may use to do less work. Neither ever excludes a match.
        bounded = not negated and not any(["**"] in parts for parts in alternatives)
        self.depth = max(map(len, alternatives)) if bounded else None
        names = {_loose(parts[-1]) for parts in alternatives}
        self.names = [] if negated or "*" in names else sorted(names)


def split_fixed(text: str) -> tuple[str, str]:
    """The directories that a glob starts with, if it spells them out, and the glob for what is beneath them."""
    wild = min((text.index(mark) for mark in "*?[{\\" if mark in text), default=len(text))
    end = 0 if text.startswith("!") else text.rfind("/", 0, wild) + 1
    return (text[:end], "./" + (text[end:] or "**")) if end else ("", text)


def _expand(tokens: list[str], text: str) -> list[list[str]]:
    """Every choice of braces. Those with no comma, or no end, are only text."""
    if len(text) > _MOST_CHARACTERS:
        raise Failure(f"the glob is longer than {_MOST_CHARACTERS} characters; use a wildcard or several calls")
    done: list[list[str]] = []
    pending = [tokens]
    while pending:
        tokens = pending.pop()
        if marks := _first_choice(tokens):
            before, after = tokens[: marks[0]], tokens[marks[-1] + 1 :]
            pending += [before + tokens[marks[i] + 1 : marks[i + 1]] + after for i in range(len(marks) - 1)]
        else:
            done.append(tokens)
        if len(done) + len(pending) > _MOST_ALTERNATIVES:
            raise Failure(f"the braces in the glob make more than {_MOST_ALTERNATIVES} choices; use a wildcard")
    return done


def _first_choice(tokens: list[str]) -> list[int]:
    """The places of a pair of braces and of the commas between them."""
    opened: list[list[int]] = []
    for index, token in enumerate(tokens):
        if token == "{":
            opened.append([index])
        elif token == "," and opened:
            opened[-1].append(index)
        elif token == "}" and opened and len(marks := opened.pop()) > 1:
            return [*marks, index]
    return []


def _parts(tokens: list[str]) -> list[list[str]]:
    """The tokens of each name in the path."""
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token == "/":
            parts.append([])
        else:
            parts[-1].append(token)
    if len(parts) == 1:
        parts.insert(0, ["**"])
    elif not parts[-1]:
        parts[-1] = ["**"]
    return [part for part in parts if part not in ([], ["."])] or [[]]


def _regex(parts: list[list[str]]) -> str:
    *directories, name = parts
    start = "".join("(?:.*/)?" if part == ["**"] else _name_regex(part) + "/" for part in directories)
    return start + (".*" if name == ["**"] else _name_regex(name))


def _name_regex(tokens: list[str]) -> str:
    """What lies between two stars is matched at its first place and never retried, or `*a*a*a*a*b` would take ages."""
    pieces = [""]
    for token in tokens:
        if token[0] == "*":
            pieces.append("")
        elif token[0] == "[" and len(token) > 1:
            # It also matches itself, for the web frameworks that name directories `[id]`.
            pieces[-1] += f"(?:{_set_regex(token[1:-1])}|{re.escape(token)})"
        else:
            pieces[-1] += "[^/]" if token == "?" else re.escape(token[-1])
    if len(pieces) == 1:
        return pieces[0]
    return pieces[0] + "".join(f"(?>[^/]*?{piece})" for piece in pieces[1:-1]) + "[^/]*" + pieces[-1]


def _set_regex(members: str) -> str:
    negated = members[0] in "!^"
    ranges = re.findall(r"(.)(?:-(.))?", members[negated:], re.DOTALL)
    listed = "".join(f"{re.escape(low)}-{re.escape(high or low)}" for low, high in ranges if low <= (high or low))
    return f"[^/{listed}]" if negated else f"(?!/)[{listed}]" if listed else "(?!)"


def _loose(tokens: list[str]) -> str:
    """A glob that any matcher reads the same way, and that matches every name that these tokens do."""
    loose = ""
    for token in tokens:
        if token.isascii() and (token.isalnum() or token in "._-"):
            loose += token
        elif not loose.endswith("*"):
            loose += "*"
    return loose or "*"
