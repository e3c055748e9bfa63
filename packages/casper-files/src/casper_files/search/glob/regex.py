"""A parsed glob as a regular expression."""

import re
from collections.abc import Callable


def matcher(alternatives: list[list[list[str]]], negated: bool) -> Callable[[str], object]:
    """The test of a path against a glob. Negated, as in `!tests`, it also excludes all that is beneath a match."""
    pattern = "|".join(_regex(parts, plain_sets=True) for parts in alternatives)
    return re.compile(rf"(?!(?:{pattern})(?:/|\Z))" if negated else rf"(?:{pattern})\Z", re.DOTALL).match


def rule_matcher(parts: list[list[str]]) -> Callable[[str], object]:
    """The test of a path against a line of an ignore file."""
    return re.compile(_regex(parts, plain_sets=False), re.DOTALL).fullmatch


def _regex(parts: list[list[str]], plain_sets: bool) -> str:
    *directories, name = parts
    start = "".join("(?:.*/)?" if part == ["**"] else _name_regex(part, plain_sets) + "/" for part in directories)
    return start + (".*" if name == ["**"] else _name_regex(name, plain_sets))


def _name_regex(tokens: list[str], plain_sets: bool) -> str:
    """The expression for one name. Text between stars is never retried, or `*a*a*a*a*b` would take ages."""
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
    ranges = re.findall(r"(.)(?:-(.))?", members[1:] if negated else members, re.DOTALL)
    listed = "".join(f"{re.escape(low)}-{re.escape(high or low)}" for low, high in ranges if low <= (high or low))
    if negated:
        return f"[^/{listed}]"
    return f"(?!/)[{listed}]" if listed else "(?!)"  # `[z-a]` matches nothing
