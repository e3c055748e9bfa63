"""Reading and writing git's configuration. git is never run for that, since a repository can make it run anything."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

_SPACE = " \t\r"
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b"}
_DEEPEST, _MOST_FILES = 10, 1000  # the first is git's own limit on includes


def user_directory() -> str:
    return (os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) + "/git"


def user_files() -> list[str]:
    """The user's own files, the weaker first."""
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    return [chosen] if chosen else [f"{user_directory()}/config", os.path.expanduser("~/.gitconfig")]


def entries(
    files: Iterable[str], read: Callable[[str], bytes], conditional: bool = False
) -> Iterator[tuple[str, str, str]]:
    """Each file, key and value, in git's order: an include is followed by what it includes.

    `read` gives a file's bytes, or none. With `conditional`, every `includeIf` is followed, whatever its condition.
    """
    left = _MOST_FILES

    def follow(file: str, depth: int) -> Iterator[tuple[str, str, str]]:
        nonlocal left
        left -= 1
        for key, value in parse(read(file)):
            yield file, key, value
            if (key == "include.path" or (conditional and is_include(key))) and depth < _DEEPEST and left > 0:
                yield from follow(named_path(file, value), depth + 1)

    for file in files:
        yield from follow(file, 0)


def is_include(key: str) -> bool:
    return key == "include.path" or (key.startswith("includeif.") and key.endswith(".path"))


def named_path(file: str, value: str) -> str:
    """The path that an include in `file` names."""
    return os.path.join(os.path.dirname(file), os.path.expanduser(value))


def parse(data: bytes) -> Iterator[tuple[str, str]]:
    """Each key, as `git config --list` spells it, and its value. A key alone is `true`. A bad line is passed over."""
    return ((key, value) for _, _, key, value, _ in statements(data) if key)


def statements(data: bytes) -> Iterator[tuple[str, bool, str, str, str]]:
    """For each line with its continuations: its section, whether it opens that, its key if any, its value and text."""
    lines = os.fsdecode(data.removeprefix(b"\xef\xbb\xbf")).removesuffix("\n").split("\n") if data else []
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line.removesuffix("\r")

    section, left = "", map(take, lines)
    for line in left:
        opens, key, value = False, "", ""
        while (line := line.lstrip(_SPACE)).startswith("["):  # a key may follow on the same line
            opens, (section, line) = True, _header(line[1:])
        name, equals, rest = line.partition("=")
        if (name := name.rstrip(_SPACE)).replace("-", "").isalnum():
            key, value = section + name.lower(), _value(rest, left) if equals else "true"
        key, value = key.partition("\0")[0], value.partition("\0")[0]  # git's strings end there
        yield section, opens, key, value, "\n".join(taken)
        taken.clear()


def header(section: str) -> str:
    """The line that opens a `section`, as `statements` gives that."""
    name, dot, inner = section[:-1].partition(".")
    return f'[{name} "{_escaped(inner)}"]' if dot else f"[{name}]"


def assignment(key: str, value: str) -> str:
    """The line that sets `key` within its section."""
    text = _escaped(value).replace("\n", "\\n").replace("\t", "\\t")
    is_plain = value == value.strip() and not any(character in value for character in "#;\r\v\f")
    return f"\t{key.rpartition('.')[2]} = " + (text if is_plain else f'"{text}"')


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _header(text: str) -> tuple[str, str]:
    """What goes before the keys of `[section]` or `[section "Sub"]`, and the rest of the line."""
    name, quote, rest = text.partition('"')
    if "]" in name or not quote:
        name, _, rest = text.partition("]")
        return f"{name.lower()}.", rest
    subsection, characters = "", iter(rest)
    for character in characters:
        if character == '"':
            break
        subsection += next(characters, "") if character == "\\" else character
    return f"{name.rstrip(_SPACE).lower()}.{subsection}.", "".join(characters)[1:]


def _value(text: str, lines: Iterator[str]) -> str:
    """The value that starts with `text`. A backslash at the end of a line continues it on the next of `lines`."""
    value, space, quoted, characters = "", "", False, iter(text)
    while (character := next(characters, "")) and (quoted or character not in "#;"):
        if character in _SPACE and not quoted:
            space += character if value else ""
            continue
        value, space = value + space, ""
        if character == '"':
            quoted = not quoted
        elif character != "\\":
            value += character
        elif escaped := next(characters, ""):
            value += _ESCAPES.get(escaped, escaped)
        else:
            characters = iter(next(lines, ""))
    return value
