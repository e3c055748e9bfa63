"""A parsed glob as a regular expression."""

import re
from collections.abc import Callable


def matcher(alternatives: list[list[list[str]]], negated: bool) -> Callable[[str], object]:
    """Negated, it also excludes everything beneath a directory that matches."""
    pattern = "|".join(_regex(parts, plain_sets=True) for parts in alternatives)
    return re.compile(rf"(?!(?:{pattern})(?:/|\Z))" if negated else rf"(?:{pattern})\Z", re.DOTALL).match


def rule_matcher(parts: list[list[str]]) -> Callable[[str], object]:
    """For a line of an ignore file."""
    return re.compile(_regex(parts, plain_sets=False), re.DOTALL).fullmatch


def _regex(parts: list[list[str]], plain_sets: bool) -> str:
    *directories, name = parts
    start = "".join("(?:.*/)?" if part == ["**"] else _name_regex(part, plain_sets) + "/" for part in directories)
    return start + (".*" if name == ["**"] else _name_regex(name, plain_sets))


def _name_regex(tokens: list[str], plain_sets: bool) -> str:
    """What lies between two stars is matched at its first place and never retried, or `*a*a*a*a*b` would take ages."""
    pieces = [""]
    for token in tokens:
        if token[0] == "*":
            pieces.append("")
        elif token[0] == "[" and len(token) > 1:
            itself = "|" + re.escape(token) if plain_sets else ""  # for web frameworks that name directories `[id]`
            pieces[-1] += f"(?:{_set_regex(token[1:-1])}{itself})"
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
