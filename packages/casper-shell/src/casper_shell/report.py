"""What a shell says as it ends: its directory, its environment, and any definitions.

After the directory, a newline and a NUL, sh gives the output of `env -0`, then a NUL and `.`. Bash, to save starting a
program, gives that of `declare -p`; with functions, that of `declare -F`, `declare -f` and `shopt -p extglob`, each
after a NUL; then a NUL and `!`.
"""

from __future__ import annotations

import os

_LONGEST_VARIABLE = 128 << 10  # bytes; with a longer one in its environment, Linux starts no program


class Report:
    """A shell's report. A part that it did not get to say is None."""

    def __init__(self, data: bytes) -> None:
        self.directory: str | None = None
        self.env: dict[str, str] | None = None
        self.definitions: list[str] = []  # for `definitions.py`; empty if there is no function
        directory, said, rest = os.fsdecode(data).partition("\n\0")
        if not said or not directory.startswith("/"):
            return
        self.directory = directory
        *parts, end = rest.split("\0")
        if end == "." and parts[-1:] == [""]:
            self.env = {name: value for name, _, value in (pair.partition("=") for pair in parts[:-1])}
        elif end == "!" and parts:
            variables = _variables(parts[0])
            # An array is not exported, even if it is marked so.
            env = {
                name: _unquote(value) for flags, name, value in variables if "x" in flags and value[:1] in ('"', "$")
            }
            if all(len(name) + len(os.fsencode(value)) + 2 <= _LONGEST_VARIABLE for name, value in env.items()):
                self.env = env
            if len(parts) == 4:
                self.definitions = parts[1:]
                self.definitions += [f"{flags} {name}{value and '='}{value}" for flags, name, value in variables]


def _variables(printed: str) -> list[tuple[str, str, str]]:
    r"""The flags, name and quoted value in each declaration, such as `declare -x A="a \$b"`."""
    variables = []
    lines = iter(printed.split("\n")[:-1])
    for line in lines:
        declaration, _, value = line.partition("=")
        flags, _, name = declaration.removeprefix("declare -").partition(" ")
        if value.startswith('"'):  # before 5.2, bash prints a newline as it is
            parts = [value[1:]]
            while not parts[-1].replace("\\\\", "").replace('\\"', "").endswith('"'):
                parts.append(next(lines, '"'))
            value = '"' + "\n".join(parts)
        variables.append((flags, name, value))
    return variables


def _unquote(value: str) -> str:
    r"""The text of `"a \$b"` or `$'a\nb'`. A NUL, which no variable can hold, stands in for each backslash."""
    value = value.replace("\\\\", "\0")
    if value.startswith('"'):
        return value[1:-1].replace("\\", "").replace("\0", "\\")
    escaped = value[2:-1].replace("\\E", "\x1b").replace("\0", "\\\\")
    return os.fsdecode(os.fsencode(escaped).decode("unicode_escape").encode("latin-1"))
