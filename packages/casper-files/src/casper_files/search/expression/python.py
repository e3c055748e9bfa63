"""A tree as patterns for `re`."""

from __future__ import annotations

from itertools import takewhile

from casper_files.search.expression.tree import Anchor, Char, Group, Reference, Repeat, parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_files.search.expression.tree import Node


def whole(node: Node) -> str:
    """For a text that is all there."""
    return _spell(node, whole)


def by_line(tree: Group) -> str:
    """For many lines at once: each match is from a line's first to the start of the next line."""
    return _within_line(tree) + ".*\n"


def any_in_line(tree: Group) -> str:
    """As `by_line`, but a match may start later. `\\w+\\(.*` as `\\w\\(` spares `re` most of its backtracking."""

    def trimmed(items: list[Node]) -> list[Node]:
        items = list(items)
        for end in (0, -1):
            while items and isinstance(item := items[end], Repeat) and isinstance(item.item, Char):
                if item.least:
                    items[end] = item.item if item.least == 1 else Repeat(item.item, item.least, item.least)
                    break
                del items[end]
        return items

    return by_line(Group(tree.opening, [_text_first(trimmed(items)) for items in tree.choices]))


def _text_first(items: list[Node]) -> list[Node]:
    """`\\bname` as `name(?<=\\bname)`. `re` scans many times faster for a pattern that starts with plain text."""
    fixed = list(takewhile(lambda item: isinstance(item, (Char, Anchor)), items))
    start = len(list(takewhile(lambda item: not _is_plain(item), fixed)))
    if not (start and (text := list(takewhile(_is_plain, fixed[start:])))):
        return items
    end = start + len(text)
    return [*text, Group("(?<=", [items[:end]]), *items[end:]]


def _is_plain(node: Node) -> bool:
    return isinstance(node, Char) and node.plain not in ("", "\n", " ")  # a space is too common to be worth it


def unfinished(tree: Group) -> str:
    """For the first lines of a text. It matches as `whole` would, but that to reach their end is at once a match.

    So a match that ends earlier is final, and one that ends there needs more text. A pattern that can look past
    a line's end without going there always needs more.
    """
    crosses = _crosses(tree)
    for node in parts(tree):
        if (isinstance(node, Reference) and crosses) or (isinstance(node, Group) and node.looks and _crosses(node)):
            return "(?s:.*)"
    return _to_the_end(tree)


def _to_the_end(node: Node) -> str:
    if not _crosses(node):
        return whole(node)
    if isinstance(node, Group):
        return f"{node.opening}{'|'.join(map(_sequence_to_the_end, node.choices))})"
    if isinstance(node, Repeat) and node.least > 1:  # the end may come before enough of them have
        if isinstance(node.item, Char):
            return rf"(?:{whole(node)}|{whole(node.item)}{{1,{node.least}}}\Z)"
        return _spell(node, lambda item: rf"\Z|{_to_the_end(item)}")
    return _spell(node, _to_the_end)


def _sequence_to_the_end(items: list[Node]) -> str:
    source = ""
    for item in reversed(items):
        source = _to_the_end(item) + (rf"(?:\Z|{source})" if source and _crosses(item) else source)
    return source


def _crosses(node: Node) -> bool:
    """Whether it can match a line feed."""
    return any(isinstance(part, Char) and "\n" in part.in_ascii() for part in parts(node))


def _within_line(node: Node) -> str:
    if not (isinstance(node, Char) and _crosses(node)):
        return _spell(node, _within_line)
    # `re` repeats one set far more quickly than it does anything else.
    if node.source in (r"[\s]", r"[\W]", r"[\D]"):
        return node.spelled(rf"[^\n{node.source[1:].swapcase()}")
    return node.spelled(rf"[^\n{node.source[2:]}" if node.source.startswith("[^") else rf"(?:(?!\n){node.source})")


def _spell(node: Node, inner: Callable[[Node], str]) -> str:
    if isinstance(node, Char):
        return node.spelled()
    if isinstance(node, (Anchor, Reference)):
        return node.source
    if isinstance(node, Repeat):
        return f"(?:{inner(node.item)}){{{node.least},{'' if node.most is None else node.most}}}{'?' * node.lazy}"
    return f"{node.opening}{'|'.join(''.join(map(inner, choice)) for choice in node.choices)})"
