"""`casper workflows`: the skills under a directory, listed or read for magi's `/skill`.

A skill is `<root>/<name>/SKILL.md`. A project may supply it, so no link is followed on the way: otherwise it could
put any of the person's files in the prompt. The codes of `_Unusable` and the limits are magi's.
"""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from casper_cli.door import Door
from casper_core.errors import Refusal
from casper_core.system import jsontext

_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?")
_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?(---\r?\n(?:[^\n]*\n)*?---\r?(?:\n|\Z))")
_MOST_ENTRIES = 256
_MOST_FILE_BYTES = 65536
_MOST_FRONT_MATTER_BYTES = 4096
_CODES = {errno.ENOENT: "not_found", errno.ELOOP: "unsafe_path", errno.ENOTDIR: "unsafe_path"}


class _Unusable(Exception):
    """Its argument is a code, such as `oversized`."""


def main(door: Door) -> list[dict[str, Any]]:
    try:
        request = jsontext.loads(b"".join(door.chunks()))
    except ValueError as error:
        raise Refusal(f"the request is not JSON: {error}") from None
    match request:
        case {"version": 1, "root": str(root), "operation": {"kind": "catalog"}}:
            result = _outcome(lambda: {"kind": "catalog", "data": _catalog(root)})
        case {"version": 1, "root": str(root), "operation": {"kind": "load", "name": str(name)}}:
            result = _outcome(lambda: {"kind": "source", "data": _source(root, name)})
        case _:
            raise Refusal(
                'send {"version":1,"root":…,"operation":…}, with {"kind":"catalog"} or {"kind":"load","name":…}'
            )
    return [{"version": 1, "root": root, "operation": request["operation"], "result": result}]


def _outcome(action: Callable[[], object]) -> dict[str, object]:
    try:
        return {"Ok": action()}
    except _Unusable as error:
        return {"Err": error.args[0]}
    except OSError as error:
        return {"Err": _CODES.get(error.errno or 0, "unreadable")}


def _catalog(root: str) -> dict[str, object]:
    try:
        with _directory(root) as directory, os.scandir(directory) as found:
            names = [entry.name for entry in islice(found, _MOST_ENTRIES + 1)]
    except FileNotFoundError:
        names = []
    if len(names) > _MOST_ENTRIES:
        raise _Unusable("too_many_entries")
    entries = [_entry(root, name) for name in sorted(names) if _NAME.fullmatch(name)]
    return {"entries": entries, "invalid_names": len(names) - len(entries)}


def _entry(root: str, name: str) -> dict[str, object]:
    def front_matter() -> str:
        found = _FRONT_MATTER.match(_read(root, name))
        if not found or len(found[1]) > _MOST_FRONT_MATTER_BYTES:
            raise _Unusable("metadata")
        return _text(found[1])

    return {"name": name, "metadata": _outcome(front_matter)}


def _source(root: str, name: str) -> dict[str, str]:
    text = _text(_read(root, name))
    return {"text": text, "sha256": hashlib.sha256(text.encode()).hexdigest()}


def _text(data: bytes) -> str:
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise _Unusable("encoding")


def _read(root: str, name: str) -> bytes:
    if not _NAME.fullmatch(name):
        raise _Unusable("invalid_path")
    with _directory(f"{root}/{name}") as directory:
        _require_plain(os.stat("SKILL.md", dir_fd=directory, follow_symlinks=False))  # opening disturbs a device
        descriptor = os.open("SKILL.md", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=directory)
    with open(descriptor, "rb") as file:
        _require_plain(before := os.fstat(descriptor))
        data = file.read(_MOST_FILE_BYTES + 1)
        if len(data) != before.st_size or os.fstat(descriptor).st_ctime_ns != before.st_ctime_ns:
            raise _Unusable("changed")
    return data


def _require_plain(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
        raise _Unusable("unsafe_path")
    if status.st_size > _MOST_FILE_BYTES:
        raise _Unusable("oversized")


@contextmanager
def _directory(path: str) -> Iterator[int]:
    """A descriptor of the directory, reached one name at a time so that no link is followed."""
    names = [name for name in path.split("/") if name]
    if not path.startswith("/") or ".." in names or len(path) > 4096 or re.search("[\0\ud800-\udfff]", path):
        raise _Unusable("invalid_path")
    descriptor = os.open("/", os.O_PATH)
    try:
        for name, flags in [*((name, os.O_PATH) for name in names), (".", os.O_RDONLY)]:
            parent = descriptor
            descriptor = os.open(name, flags | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(parent)
        yield descriptor
    finally:
        os.close(descriptor)
