"""Syntax errors in C and C++. Macros defeat the grammars in many sound files, so only what is certain counts."""

from __future__ import annotations

import re

from casper_code import grammars
from casper_code.blanking import blank
from casper_code.preprocessor import one_configuration
from casper_code.syntax.brackets import unpaired
from casper_code.syntax.problem import Problem, line_at

_NOT_CODE = (
    rb"(?s)//(?:\\\n|[^\n])*+|/\*.*?\*/"
    rb'|R"([^\s()\\"]{0,16})\(.*?\)\1"'  # a raw string
    rb"""|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n]){1,8}'(?!\w)"""  # but not the quotes in 1'000'000
    rb"|#[ \t]*(?:error|warning|pragma[ \t]+(?:mark|region))\b(?:\\\n|[^\n])*+"
)
_DIRECTIVE = rb"(?m)^[ \t]*#(?:\\\n|[^\n])*+"
# `return 0`, `a = 1`, `a.b()` or `f(a)`, but not `LOCKED(a)` or `list_for_each(a, b)`, which may need no semicolon.
_PLAIN_STATEMENT = rb"return\b|break$|continue$|[^(]*=|[a-z]\w*(?:\.|->|::)|(?!.*each)[a-z]\w*\("


def c_problem(language: str, source: bytes) -> Problem | None:
    code = re.sub(_NOT_CODE, lambda found: b"\\\n" * found[0].count(b"\n"), source)  # a comment continues a macro
    return _in_directives(code) or _in_statements(code) or _lost_semicolon(language, source)


def _in_directives(code: bytes) -> Problem | None:
    """Braces do not count here, since one macro may open a block for another to close."""
    brackets = re.compile(rb"[][()]")
    found = (brackets.finditer(code, *directive.span()) for directive in re.finditer(_DIRECTIVE, code))
    return unpaired(code, (bracket.start() for inside in found for bracket in inside))


def _in_statements(code: bytes) -> Problem | None:
    def problem(text: bytes) -> Problem | None:
        text = re.sub(_DIRECTIVE, lambda directive: blank(directive[0]), text)
        return unpaired(text, (bracket.start() for bracket in re.finditer(rb"[][(){}]", text)))

    return problem(code) and (problem(one_configuration(code)) or problem(one_configuration(code, -1)))


def _lost_semicolon(language: str, source: bytes) -> Problem | None:
    """A statement inside a function that ends its line without one, unless a macro could explain that."""
    root = grammars.parse(language, source)
    error = grammars.first_error(root)
    statement = error.parent
    if not (error.type == ";" and statement and statement.parent and statement.parent.type == "compound_statement"):
        return None
    ends_line = re.compile(rb"[ \t]*(?:\}|(?://[^\n]*)?\n\s*+[^{#])").match(source, error.start_byte)
    plain = re.match(_PLAIN_STATEMENT, statement.text or b"")
    return (line_at(source, error.start_byte), "`;` is missing") if ends_line and plain else None
