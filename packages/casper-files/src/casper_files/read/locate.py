"""Resolves a path, as a model spelled it, to an entry that exists."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


_LONGEST_PATH = 4095


def locate(call: Call, path: str, quiet: bool = False) -> str:
    """The absolute path of the entry at `path`, or of its only look-alike. A dangling link counts as an entry.

    Unless `quiet`, it says so if the path could have been meant from the shell's directory.
    """
    absolute = call.absolute(path)
    try:
        os.lstat(absolute)
    except (FileNotFoundError, NotADirectoryError):
        from casper_files.read.missing import require_look_alike

        require_no_variable(call.cwd, path)
        return require_look_alike(call, path, shell_directory(call))
    except OSError as error:
        require_short(absolute)
        raise Failure(f"cannot reach {path}: {error.strerror}") from None
    except UnicodeEncodeError:
        raise Failure(f"{path!a} cannot be a path: it holds half of a character") from None
    if not quiet:
        mention_shell(call, [path])
    return absolute


def locate_new(call: Call, path: str) -> str:
    """The absolute path of a file that need not exist yet."""
    absolute = call.absolute(path)
    require_short(absolute)
    require_no_variable(call.cwd, path)
    mention_shell(call, [path], new=True)
    return absolute


def require_short(absolute: str) -> None:
    """Fail for a path that the kernel would refuse, before any time goes into following it."""
    if (size := len(to_bytes(absolute))) > _LONGEST_PATH:
        raise Failure(f"the path {absolute[:80]}… is too long: {size:,} bytes, and the limit is {_LONGEST_PATH:,}")


def require_no_variable(directory: str, path: str) -> None:
    """Fail if `path` counts on a shell, as `$HOME/n.txt` does. `$id.tsx` and `$slug/page.tsx` are names."""
    parts = path.split("/") if "$" in path or "%" in path else []
    for number, part in enumerate(parts, 1):
        name = part[1:-1] if part[:1] == part[-1:] == "%" else part[1:] if part[:1] == "$" else ""
        name = name.removeprefix("{").removesuffix("}")
        is_variable = (name.isupper() and name.isidentifier()) or (part.startswith("$(") and part.endswith(")"))
        if is_variable and not os.path.lexists(os.path.join(directory, *parts[:number])):
            raise Failure(
                f"{path} has {part} in it, which only a shell expands. Spell the path out; "
                "or if that is really the name, create it with `shell` first"
            )


def shell_directory(call: Call) -> str | None:
    """Where the caller's shell is, if that is not where file tools start."""
    directory = call.unconfined(_recall_shell_directory)
    return directory if directory and os.path.realpath(directory) != os.path.realpath(call.cwd) else None


def mention_shell(call: Call, paths: list[str], new: bool = False) -> None:
    """Say which file was taken, for the first of `paths` that could also be meant from the shell's directory.

    After `cd sub`, that is `pkg.json` if `sub/pkg.json` exists, or if it is `new` and could be created there.
    """
    relative = [path for path in paths if not path.startswith(("/", "~"))]
    if not relative or not (directory := shell_directory(call)):
        return
    for path in relative:
        here, there = (os.path.normpath(os.path.join(start, path)) for start in (call.cwd, directory))
        # `sub/x` is plainly meant from the top, and so is a file that exists only there.
        if os.path.lexists(there) or (new and not os.path.lexists(here) and not here.startswith(f"{directory}/")):
            call.note(f"({path} is {here}, not {there}: file tools do not follow the shell's `cd`)")
            return


def _recall_shell_directory(call: Call) -> str | None:
    return call.command_directory()
