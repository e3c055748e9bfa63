"""A Pygments lexer for one text, made in a fraction of the usual time.

Pygments' own lookup compiles a pattern for every file type that it knows and searches for plugins. Its lexers then
compile every keyword and every Unicode letter. Both cost several times a whole call, so the lookup here compares names
directly, and the lexer is given only the words and letters that occur in the text.
"""

import fnmatch
import os
import re

import pygments.lexers
from pygments.lexer import Lexer, RegexLexer, words

# The title, aliases, file name patterns and media types of each lexer.
_LEXERS = list(pygments.lexers.get_all_lexers(plugins=False))

# Where several lexers claim a name and the first by alphabet is not the one that people mean.
_PREFERRED = {
    ".gd": "GDScriptLexer",
    ".h": "CLexer",
    ".hh": "CppLexer",
    ".html": "HtmlLexer",
    ".inc": "PhpLexer",
    ".m": "ObjectiveCLexer",
    ".mm": "ObjectiveCppLexer",
    ".pm": "PerlLexer",
    ".pl": "PerlLexer",
    ".R": "SLexer",
    ".r": "SLexer",
    ".S": "GasLexer",
    ".s": "GasLexer",
    ".sql": "SqlLexer",
    ".t": "PerlLexer",
    ".v": "VerilogLexer",
    ".xml": "XmlLexer",
}
_INTERPRETERS = {"node": "javascript", "dash": "sh"}


def lexer_name(path: str, text: str) -> str | None:
    """The name of a lexer's class: by the file's name, else by its `#!` line. None for plain text."""
    name = os.path.basename(path)
    found = _by_name(name) or _by_name(name.lower()) or _by_interpreter(text)
    return None if found == "TextLexer" else found


def _by_name(name: str) -> str | None:
    extension = name[name.rfind(".") :] if "." in name else ""
    if extension in _PREFERRED:
        return _PREFERRED[extension]
    for wanted in (name, "*" + extension):
        for title, _, patterns, _ in _LEXERS:
            if wanted in patterns:
                return _class_name(title)
    for title, _, patterns, _ in _LEXERS:
        for pattern in patterns:
            fixed = max(re.split(r"\*|\[.*?\]", pattern), key=len)
            if fixed in name and fnmatch.fnmatchcase(name, pattern):
                return _class_name(title)
    return None


def _by_interpreter(text: str) -> str | None:
    # As in `#!/bin/sh -e` or `#!/usr/bin/env -S python3 -u`.
    line = re.match(r"#! *\S*/(?:env +(?:-\S+ +)*)?([a-z]+)", text[:200])
    alias = _INTERPRETERS.get(line[1], line[1]) if line else None
    return next((_class_name(title) for title, aliases, _, _ in _LEXERS if alias in aliases), None)


def _class_name(title: str) -> str | None:
    if title == "Text only":  # its module imports `ast`, a sixth of a whole call
        return "TextLexer"
    found = pygments.lexers.find_lexer_class(title)
    return found.__name__ if found else None


def lexer_for(name: str, text: str) -> Lexer:
    """A lexer of the class `name` that is right for `text`, and perhaps for no other."""
    general: type[Lexer] = getattr(pygments.lexers, name)
    if issubclass(general, RegexLexer):
        try:
            return _narrowed(general, text)
        except Exception:  # its hook is private to Pygments, and a change there can raise anything
            pass
    return general()


def _narrowed(general: type[RegexLexer], text: str) -> Lexer:
    from pygments import unistring

    compile_whole_rule = general._process_regex  # type: ignore[attr-defined]
    folded = text.casefold()
    letters = [] if text.isascii() else [letter for letter in set(text) if not letter.isascii()]
    starts = "A-Z_a-z" + "".join(letter for letter in letters if letter.isidentifier())
    continues = "0-9A-Z_a-z" + "".join(letter for letter in letters if f"a{letter}".isidentifier())

    def compile_rule(rule: str | words, flags: int, state: str) -> object:
        if isinstance(rule, words):
            known = list(rule.words)
            rule = words([word for word in known if word.casefold() in folded] or known[:1], rule.prefix, rule.suffix)
        pattern = rule if isinstance(rule, str) else rule.get()  # type: ignore[no-untyped-call]
        pattern = pattern.replace(unistring.xid_continue, continues).replace(unistring.xid_start, starts)
        return compile_whole_rule(pattern, flags, state)

    narrowed: type[Lexer] = type(general.__name__, (general,), {"_process_regex": staticmethod(compile_rule)})
    return narrowed()
