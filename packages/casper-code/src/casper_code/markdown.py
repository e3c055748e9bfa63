"""Markdown's sections, as definitions."""

from __future__ import annotations

import re

from casper_code import grammars
from casper_code.rules.common import TYPE, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

    from casper_code.rules.common import Definition

_TITLE_WIDTH = 240


def sections(source: bytes) -> list[Definition]:
    """Each section runs from its heading to the next of the same level or a higher one."""
    found: list[Definition] = []
    unfinished: list[tuple[int, int]] = []  # a level, and an index

    def finish(level: int, end: int) -> None:
        while unfinished and unfinished[-1][0] >= level:
            section = found[unfinished.pop()[1]]
            content = source[section["start"] : end].rstrip()
            section["end"] = section["start"] + len(content)
            section["last"] = section["first"] + content.count(b"\n")

    for level, heading in _headings(grammars.parse("markdown", source + b"\n")):
        start, line = heading.start_byte, heading.start_point[0] + 1
        finish(level, start)
        title = re.sub(r" #+$", "", " ".join(field(heading, "heading_content").split()))[:_TITLE_WIDTH]
        found.append({
            "names": [title], "role": TYPE, "signature": f"{'#' * level} {title}",
            "parent": unfinished[-1][1] if unfinished else None,
            "top": line, "first": line, "last": line, "start": start, "end": start,
        })  # fmt: skip
        unfinished.append((level, len(found) - 1))
    finish(0, len(source))
    return found


def _headings(root: Node) -> Iterator[tuple[int, Node]]:
    """With their levels. Those in a quotation or a list are not the document's own."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type in ("atx_heading", "setext_heading"):
            marker = next(child.type for child in node.children if child.type.endswith(("_marker", "_underline")))
            yield int(marker.split("_")[1][1]), node  # as in atx_h2_marker
        elif node.type in ("document", "section", "ERROR"):
            stack += reversed(node.named_children)
