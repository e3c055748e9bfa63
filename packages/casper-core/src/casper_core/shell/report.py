"""What a shell says as it ends: its directory, its environment, and any definitions.

The form is `directory \n \0 environment \0 \0 definitions .`, with the environment as `env -0` prints it. A bash that
has no functions gives `declare -px` instead, which saves starting a program, and ends with `!`.
"""

from __future__ import annotations

import os

_LONGEST_VARIABLE = 128 << 10  # bytes; with a longer one in its environment, Linux starts no program


class Report:
    """A shell's report. A part that it did not get to say is None."""

    def __init__(self, data: bytes) -> None:
        self.directory: str | None = None
        self.env: dict[str, str] | None = None
        self.definitions = ""  # for `definitions.py`; empty if there is no function
        directory, said, rest = os.fsdecode(data).partition("\n\0")
        if not said or not directory.startswith("/"):
            return
        self.directory = directory
        printed, _, rest = rest.partition("\0\0")
        if rest.endswith("."):
            self.env = {name: value for name, _, value in (pair.partition("=") for pair in printed.split("\0"))}
            self.definitions = rest[:-1]
        elif rest == "!":
            env = _declared(printed)
            if all(len(name) + len(os.fsencode(value)) + 2 <= _LONGEST_VARIABLE for name, value in env.items()):
                self.env = env


def _declared(printed: str) -> dict[str, str]:
    r"""The variables in lines such as `declare -x A="a \$b"` and `declare -x B=$'a\nb'`. Arrays are not exported."""
    env = {}
    # With these two out of the way, every quote that is left opens or closes a value. No variable can hold a NUL.
    lines = iter(printed.replace("\\\\", "\0b").replace('\\"', "\0q").split("\n"))
    for line in lines:
        declaration, _, value = line.partition("=")
        name = declaration.rpartition(" ")[2]
        if value.startswith('"'):
            parts = [value[1:]]
            while not parts[-1].endswith('"'):  # before 5.2, bash prints a newline as it is
                parts.append(next(lines, '"'))
            value = "\n".join(parts)[:-1].replace("\\$", "$").replace("\\`", "`")
            env[name] = value.replace("\0q", '"').replace("\0b", "\\")
        elif value.startswith("$'"):
            escaped = value[2:-1].replace("\\E", "\x1b").replace("\0q", '"').replace("\0b", "\\\\")
            env[name] = os.fsdecode(os.fsencode(escaped).decode("unicode_escape").encode("latin-1"))
    return env
