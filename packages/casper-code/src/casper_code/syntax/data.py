"""Syntax errors in JSON and TOML, from Python's own parsers."""

from __future__ import annotations

import re

from casper_code.syntax.problem import Problem

# Files whose readers take comments and trailing commas, and files whose readers are known not to.
_LENIENT = r"(\.jsonc|(^|/)([tj]sconfig[^/]*|\.eslintrc|\.?devcontainer|deno|\.vscode/[^/]*)\.json)$"
_STRICT = ("package.json", "composer.json", ".ipynb")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'


def json_problem(path: str, source: bytes) -> Problem | None:
    text = source.decode()
    found = _strict_problem(text)
    if not found or path.endswith(_STRICT):
        return found
    # Any other file with a comment is taken to be written for a reader that allows them.
    bare = re.sub(rf"(?s)({_STRING})|//[^\n]*|/\*.*?\*/", lambda token: token[1] or "\n" * token[0].count("\n"), text)
    if bare == text and not re.search(_LENIENT, path):
        return found
    return _strict_problem(re.sub(rf"({_STRING})|,(?=\s*[]}}])", lambda token: token[1] or "", bare))


def _strict_problem(text: str) -> Problem | None:
    import json

    try:
        json.loads((text.strip() and text) or "0", parse_int=str)  # an empty file is a placeholder
    except json.JSONDecodeError as error:
        return error.lineno, f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return None


def toml_problem(source: bytes) -> Problem | None:
    import tomllib

    try:
        tomllib.loads(source.decode())
    except tomllib.TOMLDecodeError as error:
        what, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)  # or else "end of document"
        return int(line[1]) if line else source.rstrip().count(b"\n") + 1, what
    return None
