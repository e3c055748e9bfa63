"""Tests that every match passes, on bytes in any encoding that extends ASCII. So they come before any decoding."""

from __future__ import annotations

from casper_files.search.expression.classes import NOT_SPACES
from casper_files.search.expression.tree import Anchor, Char, Group, Reference, Repeat, parts
from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_files.search.expression.tree import Node

LONGEST_REQUIRED = 64
_LONG = 8192  # bytes
_MOST_CHOICES = 16
_MOST_COUNTED = 32  # more makes ripgrep's automaton large, and rules out little more
_WIDE = r"[\x80-\xff][\x30-\xff]{0,3}"  # in Shift-JIS and GB18030, a character goes on with bytes of ASCII


def required(node: Node) -> list[str]:
    """ASCII texts of which every match holds one: `def ` and `class` for `def \\w+|classe?`. One may be empty."""
    if isinstance(node, Repeat) and node.least:
        return required(node.item)
    if not isinstance(node, Group) or node.looks:
        return [""]
    texts = list(dict.fromkeys(text for choice in node.choices for text in _required_of(choice)))
    return texts if len(texts) <= _MOST_CHOICES else [""]


def _required_of(items: list[Node]) -> list[str]:
    runs, others = [""], []
    for item in items:
        if isinstance(item, Char) and item.plain and not item.wide and item.plain != "\n":
            runs[-1] += item.plain
        else:
            runs.append("")
            others.append(required(item))
    return max([[max(runs, key=len)[:LONGEST_REQUIRED]], *others], key=lambda texts: min(map(len, texts)))


def holds_any(data: bytes, texts: list[bytes]) -> bool:
    """The C library's search is several times quicker than Python's, but costs more to call, and stops at a zero."""
    in_c = len(data) > _LONG and 0 not in data
    for text in texts:  # noqa: SIM110 (it runs for every file, and a generator is slower)
        if libc("strstr", data, text) if in_c and len(text) > 1 else text in data:
            return True
    return False


def for_ripgrep(tree: Group) -> str:
    """A pattern that matches every line that `tree` does, with or without its CR. It uses only bytes, sets and counts.

    What those cannot say, such as look-around, is left out.
    """
    return "(?-u)" + _loosely(tree, at_start=True)


def _loosely(node: Node, at_start: bool) -> str:
    """`at_start` says that nothing comes before `node`."""
    if isinstance(node, Char):
        members = {*node.in_ascii(), *(NOT_SPACES if node.wide and node.source[0] in "[(" else "")} - {"\n"}
        listed = "".join(rf"\x{ord(each):02x}" for each in sorted(members))
        choices = [f"[{listed}]" if len(members) > 1 else listed, _WIDE if node.wide else ""]
        return f"(?:{'|'.join(filter(None, choices))})" if node.wide else choices[0]
    if isinstance(node, Reference):
        return ".*"
    if isinstance(node, Anchor):  # `$` takes the CR, after which `^` would fail
        return {"^": "^" if at_start else "", "$": r"\r?$"}.get(node.kind, "")
    if isinstance(node, Repeat):
        if node.most == 0 or not (item := _loosely(node.item, at_start and node.most == 1)):
            return ""
        most = node.most if node.most and node.most <= _MOST_COUNTED else ""
        return f"(?:{item}){{{min(node.least, _MOST_COUNTED)},{most}}}"
    if node.looks:
        return ""
    choices = ["".join(_in_sequence(items, at, at_start) for at in range(len(items))) for items in node.choices]
    some = "|".join(filter(None, choices))
    return some and f"(?:{some}){'' if all(choices) else '?'}"


def _in_sequence(items: list[Node], at: int, at_start: bool) -> str:
    """The edge of a word holds in bytes too, beside a letter of ASCII."""
    item, at_start = items[at], at_start and at == 0
    if isinstance(item, Anchor) and item.kind == "b":
        if _is_letter(items[at - 1 : at] if at else []):
            return r"\b"
        if at_start and _is_letter(items[1:2]):
            return rf"(?:\b|{_WIDE})"
    return _loosely(item, at_start)


def _is_letter(items: list[Node]) -> bool:
    return any(isinstance(item, Char) and not item.wide and item.plain.isalnum() for item in items)


def folds(tree: Group) -> bool:
    """Whether the `required` texts may stand in either case."""
    return any(isinstance(node, Char) and node.folds for node in parts(tree))
