"""Paths that do not exist: the one look-alike that was meant, or a failure that suggests similar names."""

import difflib
import os
import re
import unicodedata

from casper_core.call import Call
from casper_core.errors import Failure

# Typographic quotes and dashes become the keyboard's, and invisible characters go.
_AS_TYPED = str.maketrans(
    "‘’‚‛ʼ“”„‟‐‑‒–—−", "'''''\"\"\"\"------", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"
)
_UNREADABLE = re.compile("[\udc80-\udcff\ufffd]+")
_MOST_NAMED = 5
_MOST_COMPARED = 20_000


def require_look_alike(call: Call, path: str, shell: str | None) -> str:
    """The absolute path of the one entry that looks like `path`. Otherwise a failure that says where to look.

    `shell` is the shell's directory, if that is another.
    """
    found = _look_alikes(call, path)
    if len(found) == 1:
        if call.settings.literal_paths:  # the harness asked the person about the name as it was sent
            raise Failure(f"{path} does not exist, but a name looks like it. Send path={_with_escapes(call, found[0])}")
        call.note(f"({path} is spelled differently on disk; used {_with_escapes(call, found[0])})")
        return found[0]
    if found:
        names = "".join(f"\n  {_with_escapes(call, each)}" for each in found)
        raise Failure(f"{path} does not exist, and {len(found)} names look like it. Give one exactly:{names}")
    raise Failure(f"{path} does not exist{_shell_directory_hint(call, path, shell) or _similar_path_hint(call, path)}")


def _appearance(name: str) -> str:
    """A key that is equal for names that look the same, such as `Bob’s 9\\u202fAM.png` and `Bob's 9 AM.png`."""
    if not name.isascii():
        name = _UNREADABLE.sub("\ufffd", unicodedata.normalize("NFKC", name.translate(_AS_TYPED)))
    return name.strip()


def _look_alikes(call: Call, path: str) -> list[str]:
    """Every existing path that looks like `path`. At each step an exact name wins."""
    directory, parts = _split_existing(call.absolute(path))
    found = [directory]
    for part in parts:
        found = [os.path.join(parent, name) for parent in found for name in _alike(parent, part)]
    return found if parts else []


def _split_existing(absolute: str) -> tuple[str, list[str]]:
    """The longest start of `absolute` that exists, and the names after it."""
    directory, parts = absolute.rstrip("/") or "/", list[str]()
    while not os.path.lexists(directory) and directory:
        directory, part = os.path.split(directory)
        parts.insert(0, part)
    return directory, parts


def _alike(directory: str, wanted: str) -> list[str]:
    if os.path.lexists(os.path.join(directory, wanted)):
        return [wanted]
    look = _appearance(wanted)
    return sorted(name for name in _names(directory) if _appearance(name) == look)


def _names(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError:
        return []


def _relative(call: Call, absolute: str) -> str:
    return absolute.removeprefix(os.path.join(call.cwd, ""))


def _with_escapes(call: Call, absolute: str) -> str:
    """A name with its escapes, since what sets it apart from its look-alikes cannot be seen."""
    name = _relative(call, absolute)
    escaped = ascii(os.fsencode(name))[1:] if _UNREADABLE.search(name) else ascii(name)
    return escaped if name.isascii() else f"{name}, that is {escaped}"


def _shell_directory_hint(call: Call, path: str, directory: str | None) -> str:
    """The hint for a path given from the shell's directory: `main.py` for `src/main.py`, after `cd src`."""
    if directory is None or not os.path.lexists(there := os.path.join(directory, path)):
        return ""
    return (
        f" in {call.cwd}, where file tools start. It does exist under the shell's directory: "
        f"use {_relative(call, os.path.normpath(there))}"
    )


def _similar_path_hint(call: Call, path: str) -> str:
    """The hint for a misspelled path: `scr/main.py` suggests `src/main.py`."""
    directory, parts = _split_existing(call.absolute(path))
    if not os.path.isdir(directory):
        return f": {_relative(call, directory)} is not a directory"
    if not parts:
        return ""
    near = [os.path.join(directory, name) for name in _similar(parts[0], _names(directory))]
    corrected = [whole for start in near if os.path.lexists(whole := os.path.join(start, *parts[1:]))]
    if near:
        return f". Did you mean {', '.join(_relative(call, each) for each in corrected or near)}?"
    if len(parts) > 1:
        return f", nor does the directory {_relative(call, os.path.join(directory, parts[0]))}; `find` searches by name"
    return "; `find` searches by name"


def _similar(wanted: str, names: list[str]) -> list[str]:
    """Names that differ in case or extension (`App.ts`, `app.tsx`), then likely typos (`confg.py`, `config.py`)."""
    wanted = wanted.casefold()
    stem = os.path.splitext(wanted)[0]
    names = sorted(names)[:_MOST_COMPARED]
    folded = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(wanted, folded, _MOST_NAMED, cutoff=0.65)
    same_stem = [name for name in names if os.path.splitext(name.casefold())[0] == stem]
    return list(dict.fromkeys([*same_stem, *(folded[name] for name in close)]))[:_MOST_NAMED]
