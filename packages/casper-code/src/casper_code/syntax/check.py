"""The primitive `code.check`."""

from __future__ import annotations

from casper_code.isolation import isolated
from casper_code.languages import language_of, source_of
from casper_code.syntax.problem import Problem

_SECONDS = 2


def check(path: str, before: str | None, after: str) -> Problem | None:
    """The first syntax error in `after`, if `before` had none. `before` is None for a new file."""
    language = language_of(path, after)
    if language is None or language in ("markdown", "bash"):
        return None

    def broken(text: str) -> Problem | None:
        found = problem(language, path, source_of(text))
        return found if found and (before is None or not problem(language, path, source_of(before))) else None

    return isolated(broken, [after], _SECONDS)[0]


def problem(language: str, path: str, source: bytes) -> Problem | None:
    """The first syntax error in `source`. Call it only under `isolation`."""
    if language == "python":
        from casper_code.syntax.python import python_problem

        return python_problem(source)
    if language in ("json", "toml"):
        from casper_code.syntax.data import json_problem, toml_problem

        return json_problem(path, source) if language == "json" else toml_problem(source)
    if language in ("c", "cpp"):
        from casper_code.syntax.c import c_problem

        return c_problem(language, source)
    from casper_code.syntax.trees import tree_problem, yaml_problem

    return yaml_problem(source) if language == "yaml" else tree_problem(language, source)
