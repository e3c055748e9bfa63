"""Which language a file is in, and its text as the parsers take it."""

from __future__ import annotations

# By suffix, or by the whole name where it has no dot. code.lua lists the same, so that other files cost no import.
_ENDINGS = {
    "bash": ".sh .bash .bashrc",
    "c": ".c",
    "c_sharp": ".cs",
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx",  # a C header reads as C++, but not the reverse
    "go": ".go",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "json": ".json .jsonc .ipynb",
    "lua": ".lua",
    "markdown": ".md .markdown",
    "php": ".php",
    "python": ".py .pyi .pyw",
    "ruby": ".rb .rake .gemspec Rakefile Gemfile",
    "rust": ".rs",
    "toml": ".toml",
    "tsx": ".tsx",
    "typescript": ".ts .mts .cts",
    "yaml": ".yaml .yml",
}
BY_ENDING = {ending: language for language, endings in _ENDINGS.items() for ending in endings.split()}
DATA = ("json", "toml", "yaml")  # checked, but they define nothing

_BY_INTERPRETER = {"sh": "bash", "node": "javascript"} | {
    name: name for name in ("bash", "lua", "php", "python", "ruby")
}


def language_of(path: str, text: str = "") -> str | None:
    """The language that a file's name shows. For a name with no suffix, `#!/usr/bin/env python3` or the like does."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    if dot or suffix in BY_ENDING or not text.startswith(("#!", "\ufeff#!")):
        return BY_ENDING.get(dot + suffix.lower() if dot else suffix)
    programs = (word.rpartition("/")[2].rstrip("0123456789.") for word in text[:200].splitlines()[0].split())
    return next((_BY_INTERPRETER[program] for program in programs if program in _BY_INTERPRETER), None)


def has_outline(path: str, text: str = "") -> bool:
    return language_of(path, text) not in (None, *DATA)


def source_of(text: str) -> bytes:
    """`text` in UTF-8, with no byte order mark and with `\\n` for its line endings."""
    ending = "\r\n" if "\n" in text else "\r"
    return text.removeprefix("\ufeff").replace(ending, "\n").encode(errors="replace")
