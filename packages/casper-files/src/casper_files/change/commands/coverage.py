"""What the history leaves out of a project, and why."""

from __future__ import annotations

import os

from casper_core.system import directories
from casper_files.change.commands import git
from casper_files.change.commit.disk import is_temporary
from casper_files.change.commit.nodes import MAX_BYTES

MOST_FILES, MOST_BYTES = 200_000, 4 << 30
MOST_IGNORED_FILES, MOST_IGNORED_BYTES = 2000, 256 << 20
LONGEST_PATH = 4000

REBUILT = "it can be rebuilt"
LARGE_FILE = f"it is over {MAX_BYTES >> 20} MiB"
LARGE_IGNORED = f"it is ignored, and over {MOST_IGNORED_FILES:,} files or {MOST_IGNORED_BYTES >> 20} MiB"
LARGE_PROJECT = f"the project has over {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB"
UNREADABLE = "it cannot be read"

_REBUILT_NAMES = ("node_modules", "__pycache__")
_REBUILT_SIGNS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")


def is_rebuilt(directory: str, names: list[str]) -> bool:
    if git.is_own(directory):  # a branch may have any name
        return False
    return directory.rpartition("/")[2] in _REBUILT_NAMES or any(sign in names for sign in _REBUILT_SIGNS)


def is_passing(path: str, tops: list[str]) -> bool:
    """Whether it is a file that a program has only while it works."""
    return is_temporary(path.rpartition("/")[2]) or git.is_passing(path, tops[1:])


def foreign(tops: list[str]) -> list[str]:
    """What may lie among `tops` and is no part of the project: casper's own files, and other worktrees' state."""
    own = [directories.state(), directories.cache(), directories.runtime()]
    return [*map(os.path.realpath, own), *(f"{top}/worktrees" for top in tops[1:2]), *tops[1:]]


def is_ignored(directory: str) -> bool:
    if git.is_own(f"{directory}/"):
        return False
    from casper_files.search.ignore.rulereader import RuleReader
    from casper_files.search.ignore.rules import Rules

    above, _, name = directory.rpartition("/")
    return not Rules(RuleReader(lambda *_: None)).down_to(f"{directory}/").kept(f"{above}/", [name], True)


def was_born_before(path: str, nanoseconds: int) -> bool:
    """Whether the file is older than that time, as one that was moved here is and a copy is not. If in doubt, it is."""
    import ctypes
    import struct

    at_cwd, no_follow, birth = -100, 0x100, 0x800
    answer, statx = ctypes.create_string_buffer(256), getattr(ctypes.CDLL(None), "statx", None)
    if not statx or statx(at_cwd, os.fsencode(path), no_follow, birth, answer):
        return True
    known, seconds, rest = struct.unpack_from("I76xqI", answer)
    return not known & birth or bool(seconds * 10**9 + rest < nanoseconds)
