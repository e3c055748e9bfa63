"""Conditional compilation, in C, C++ and C#."""

from __future__ import annotations

import re
from itertools import pairwise

from casper_code.blanking import blank

_CONDITIONAL = re.compile(rb"(?m)^[ \t]*#[ \t]*(if|el(?:se|if)|endif)\w*((?:\\\n|[^\n/]|/(?![*/]))*)")


def one_configuration(source: bytes, branch: int = 0) -> bytes:
    """`source` with one `branch` of each `#if`, 0 for the first or -1 for the last. The rest becomes white space.

    Branches need not make sense together: each may open the same function with a `{` of its own.
    """
    kept = bytearray(source)
    groups: list[list[re.Match[bytes]]] = []  # the directives so far of each open `#if`
    for directive in _CONDITIONAL.finditer(source):
        kept[directive.start() : directive.end()] = blank(directive[0])
        if directive[1] == b"if":
            groups.append([])
        if groups:
            groups[-1].append(directive)
        if groups and directive[1] == b"endif":
            branches = list(pairwise(groups.pop()))
            live = [start for start, _ in branches if start[2].strip() not in (b"0", b"false")]
            for start, end in branches:
                if not live or start is not live[branch]:
                    kept[start.end() : end.start()] = blank(source[start.end() : end.start()])
    return bytes(kept)
