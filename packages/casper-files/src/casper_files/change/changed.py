"""`casper.fs.changed`: the files that this caller has changed, and what each held before."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from typing import NotRequired, TypedDict

from casper_core.call import Call
from casper_core.errors import Failure
from casper_files.change import timeline
from casper_files.change.commands.jailed import inside
from casper_files.change.commands.recording import catch_up
from casper_files.change.commit.nodes import Node, read_node, same_contents
from casper_files.change.summary import in_git
from casper_files.change.text import Text


class ChangedFile(TypedDict):
    path: str
    created: bool
    deleted: NotRequired[bool]
    before: NotRequired[str]


class Changed(TypedDict):
    files: list[ChangedFile]
    more: int


def changed(call: Call, *, endings: list[str] | None = None, texts: int = 0, limit: int = 200) -> Changed:
    """The regular files that differ from what they were before the caller's first change to each, the latest first."""
    catch_up(call)
    first: dict[str, int] = {}
    suffixes = tuple(ending.lower() for ending in endings or [""])
    for entry in timeline.Timeline(call):
        if entry["header"]["caller"] == call.caller.key:
            files = (file for file in entry["header"]["files"] if file.lower().endswith(suffixes) and not in_git(file))
            first |= dict.fromkeys(files, entry["id"])
    return inside(call, _compare, first, texts, limit)


def _compare(call: Call, first: dict[str, int], texts: int, limit: int) -> Changed:
    result: Changed = {"files": [], "more": 0}
    befores: dict[int, dict[str, Node | None]] = {}
    for path, number in first.items():
        if os.path.lexists(path) and not os.path.isfile(path):
            continue
        if len(result["files"]) >= limit:
            result["more"] += 1
            continue
        file: ChangedFile = {"path": path, "created": False}
        with suppress(Failure):  # then it has changed, and what it held is not known
            if number not in befores:
                befores[number] = {change.path: change.before for change in timeline.load(call, number)}
            before, now = befores[number].get(path), read_node(path, path)
            if not now and before and before.kind == stat.S_IFREG:
                file["deleted"] = True
            elif not now or now.kind != stat.S_IFREG or (before and same_contents(now, before)):
                continue
            if not before or before.kind != stat.S_IFREG:
                file["created"] = True
            elif before.size <= texts and not (text := Text(before.data)).binary:
                file["before"] = text.string
        result["files"].append(file)
    return result
