"""The paths that a command's own words say it reads or changes. It knows redirections and the commonest programs."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Literal

Use = Literal["read", "write", "make", "remove"]

_USES: dict[str, Use] = {
    **dict.fromkeys(("cat", "ls", "head", "tail", "wc", "du", "diff", "tree", "source", "."), "read"),
    **dict.fromkeys(("touch", "tee"), "write"),
    **dict.fromkeys(("rm", "rmdir"), "remove"),
    "mkdir": "make",
}
_AFTER_A_PATTERN = ("grep", "rg", "sed", "awk", "jq")
_COPYING: dict[str, Use | None] = {"cp": "read", "rsync": "read", "install": "read", "mv": "remove", "ln": None}
_KEYWORDS = ("if", "then", "else", "elif", "while", "until", "do", "!", "{")


def touched(command: str) -> Iterator[tuple[str, Use]]:
    """Each path, with home expanded. One that needs any other expansion is left out."""
    for words in _commands(command.partition("<<")[0]):  # a here-document's text is no command
        for word, use in _uses(words):
            path = os.path.expanduser(re.sub(r"^\$(HOME|\{HOME\})(?=/|$)", "~", word))
            if not re.search(r"[$`\0]", path):
                yield path, use


def _commands(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(re.sub(r"(?<=\s)\d(?=>)", "", command), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    words: list[str] = []
    try:
        for word in lexer:
            if word and not word.strip("();|&\n"):
                yield words
                words = []
            elif words or word not in _KEYWORDS:
                words.append(word)
    except ValueError:  # a quote is left open
        return
    yield words


def _uses(words: list[str]) -> Iterator[tuple[str, Use]]:
    plain, left = [], iter(words)
    for word in left:
        if word in (">", ">>", "&>", "&>>", "<"):
            yield next(left, "."), "read" if word == "<" else "write"
        elif word == ">&":
            next(left, "")
        else:
            plain.append(word)
    program, *rest = plain or [""]
    if program == "find":
        program, rest = "ls", rest[:1]
    names = [word for word in rest if not word.startswith("-")]
    if program in _USES:
        yield from ((name, _USES[program]) for name in names)
    elif program in _AFTER_A_PATTERN:
        yield from ((name, "write" if program == "sed" and "-i" in rest else "read") for name in names[1:])
    elif program in _COPYING and names[1:]:
        yield names[-1], "write"
        yield from ((name, use) for name in names[:-1] if (use := _COPYING[program]))
