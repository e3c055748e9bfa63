"""git's sets, which have escapes and classes such as `[:punct:]`, spelled as a glob's, which have neither."""

import re

from casper_files.search.expression.classes import POSIX

_MEMBER = r"\[:([a-z]*):\]|\\?+(.)(?:-(?!\])\\?+(.))?"
_SET = rf"\\.|\[(?P<negated>[!^]?+)(?P<members>(?>{_MEMBER})(?:(?!\])(?>{_MEMBER}))*+)\]"


def with_plain_sets(line: str) -> str:
    return re.sub(_SET, _respelled, line) if "[" in line else line


def _respelled(found: re.Match[str]) -> str:
    if not found["members"]:
        return found[0]
    ranges: list[tuple[str, str]] = []
    for name, low, high in re.findall(_MEMBER, found["members"]):
        if low:
            ranges += [(low, low), (low, high or low)]
        elif name in POSIX and name not in ("ascii", "word"):
            ranges += [(each, each) for each in re.findall(f"[{POSIX[name]}]", "".join(map(chr, range(128))))]
        else:
            return "[\0]"  # git matches nothing with a class that it does not know
    # A bracket can only come first, and a slash never matches. The NUL keeps `!` and `-` from meaning anything.
    bracket = "]" if any(low <= "]" <= high for low, high in ranges) else ""
    inner = ((chr(ord(low) + (low in "]/")), chr(ord(high) - (high in "]/"))) for low, high in ranges if low <= high)
    return f"[{found['negated']}{bracket}\0-\0{''.join(map('-'.join, inner))}]"
