"""File names in the headers of diffs."""

from __future__ import annotations

import os
import re

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_ESCAPES = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_SPACED_DATE = re.compile(r" \d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?: [+-]\d{4})?$")
_EPOCH = re.compile(r"\s(?:1970-01-01|1969-12-31) \d\d:\d\d:00(?:\.0+)?(?: [+-]\d{4})?\s*$")
_PREFIXES = tuple(f"{letter}/" for letter in "abciow12")


def unquoted(text: str) -> str:
    """A name that may be quoted as in C, with its bytes in octal."""
    if not (found := _QUOTED.match(text)):
        return text

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else _ESCAPES.get(escape[1], escape[1])

    return os.fsdecode(_ESCAPE.sub(byte, found[1].encode("utf-8", "surrogateescape")))


def side(line: str) -> str | None:
    """The name on a `---` or `+++` line, or None for no file."""
    text = line[4:].rstrip("\r\n").lstrip(" ")
    if text.startswith('"'):
        name = unquoted(text)
    else:
        name = text.partition("\t")[0] if "\t" in text else _SPACED_DATE.sub("", text).rstrip(" ")
    return None if name in ("/dev/null", "a/dev/null", "b/dev/null") else name


def is_from_the_epoch(line: str) -> bool:
    """How `diff -N` marks a file that does not exist."""
    return bool(_EPOCH.search(line))


def git_pair(line: str) -> tuple[str, str] | None:
    """The two names after `diff --git`. With spaces in them, they can be told apart only by being the same."""
    text = line.removeprefix("diff --git ").rstrip("\r\n")
    if first := _QUOTED.match(text):
        return unquoted(text), unquoted(text[first.end() :].lstrip(" "))
    if text.endswith('"') and ' "' in text:
        old, _, new = text.partition(' "')
        return old, unquoted(f'"{new}')
    old, new = text[: len(text) // 2], text[len(text) // 2 + 1 :]
    if text[len(old) : len(old) + 1] == " " and len(set(without_prefixes(old, new))) == 1:
        return old, new
    old, space, new = text.partition(" b/" if " b/" in text else " ")
    return (old, space[1:] + new) if space else None


def without_prefixes(old: str, new: str) -> tuple[str, str]:
    """Without git's `a/` and `b/`, or whichever it was configured to use."""
    if old.startswith(_PREFIXES) and new.startswith(_PREFIXES) and old[0] != new[0]:
        return old[2:], new[2:]
    return old, new


def readings(old: str | None, new: str | None) -> list[str]:
    """The files that a diff without git's headers might mean, likeliest first: `f`, for `old/f` against `new/f`."""
    if old is None or new is None:
        name = old or new or ""
        return [name[2:], name] if name.startswith("a/" if old else "b/") else [name]
    if old == new:
        return [old, old[2:]] if old.startswith(("a/", "b/")) else [old]
    bare = without_prefixes(old, new)
    below = [name.partition("/")[2] for name in (old, new)]
    common = below[:1] if below[0] == below[1] and below[0] else []  # as from `diff -r old new`
    return list(dict.fromkeys([*common, *_old_first(*bare), *_old_first(old, new)]))


def _old_first(old: str, new: str) -> tuple[str, str]:
    """A diff leads away from the old file, so that is the one to change; but `f.orig` against `f` means `f`."""
    return (new, old) if old.startswith(new) else (old, new)
