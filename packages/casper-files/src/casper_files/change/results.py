"""The parts of a result that Lua has to ask for: a diff to show, and a file's texts to check."""

from __future__ import annotations

import stat

from casper_files.change.text import Text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_files.change.commit.nodes import Change, Node

    class Texts(TypedDict, total=False):
        before: str
        after: str

    class Extras(Texts, total=False):
        diff: str

    # A file's name and contents before a change, and after it.
    Sides = tuple[str | None, str | None, Node | None, Node | None]

MOST_FILES = 200


def add_extras(result: Extras, change: Change, name: str, diff: bool, texts: int, encoding: str = "") -> None:
    """Add what was asked for to the result of one file's change."""
    if diff:
        result["diff"] = diff_of([(name if change.before else None, name, change.before, change.after)], encoding)
    add_texts(result, change.before, change.after, texts, encoding)


def add_texts(result: Texts, before: Node | None, after: Node | None, limit: int, encoding: str = "") -> None:
    """Add a file's decoded texts, if it is a text file of at most `limit` bytes, before and after."""
    nodes = [node for node in (before, after) if node]
    if not limit or not after or any(node.kind != stat.S_IFREG or len(node.data) > limit for node in nodes):
        return
    texts = [Text(node.data, encoding=encoding) for node in nodes]
    if not any(text.binary for text in texts):
        result["after"] = texts[-1].string
        if before:
            result["before"] = texts[0].string


def diff_of(files: list[Sides], encoding: str = "") -> str:
    """A diff for a person to look at. The change has been made by now, so this does not fail."""
    from casper_files.change.preview import preview

    try:
        diff = "".join(
            preview(old, new, before.data if before else b"", after.data if after else b"", encoding)
            for old, new, before, after in files[:MOST_FILES]
        )
    except MemoryError:
        return "… there was not enough memory to show the diff\n"
    return diff + (f"… {len(files) - MOST_FILES:,} more files are not shown\n" if len(files) > MOST_FILES else "")
