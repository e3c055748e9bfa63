"""Syntax errors in Python, from Python's own compiler: tree-sitter's grammar accepts most wrong indents.

A project may use a newer Python than casper does. So a text that fails is tried again, with what Python 3.12 to 3.15
added rewritten in older forms on the same lines.
"""

from __future__ import annotations

from casper_code.syntax.problem import Problem

_BRACKETED = rb"\[(?:[^][]|\[(?:[^][]|\[(?:[^][]|\[[^][]*+\])*+\])*+\])*+\]"
# A newer form, whose first group is dropped.
_ADDITIONS = (
    rb"(?m)^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+[^\s\[(:]+[ \t]*(%s)" % _BRACKETED,  # def first[T](
    rb"(?m)^[ \t]*type[ \t]+[^\s\[=]+[ \t]*(%s)[ \t]*=" % _BRACKETED,  # type Pair[T] =
    rb"(?m)(?:^|[:;])[ \t]*(type[ \t]+)(?=[^\W\d]\w*[ \t\\\n]*=)",  # type Pair =
    rb"(?m)(?:^|[:;])[ \t]*(lazy[ \t]+)(?:import|from)\b",  # lazy import json
    rb"(?:\bcase|[\[(,|:=])[ \t]*(\+)[\d.]",  # case +1:
)
_BARE_EXCEPTIONS = rb"(?m)^([ \t]*except\b[ \t]*\*?)(?![^:\n]*\bas\b)([^:#\n]*,[^:#\n]*):"  # except KeyError, OSError:
_ALLOWED_LATER = ("unpacking cannot be used in comprehension", "unpacking cannot be used in dict comprehension")


def python_problem(source: bytes) -> Problem | None:
    found = _compile(source)
    if found and (older := _in_older_syntax(source)) != source:
        found = _compile(older)
    return None if found and found[1].endswith(_ALLOWED_LATER) else found


def _compile(source: bytes) -> Problem | None:
    try:
        compile(source.decode(), "", "exec", dont_inherit=True)  # as text, so that a coding line is not obeyed
    except SyntaxError as error:
        return error.lineno or 1, error.msg
    except (ValueError, MemoryError, RecursionError):  # a NUL, or nesting too deep to judge
        pass
    return None


def _in_older_syntax(source: bytes) -> bytes:
    import re

    def dropped(match: re.Match[bytes]) -> bytes:
        start, end = match.start(1) - match.start(), match.end(1) - match.start()
        return match[0][:start] + b"\\\n" * match[1].count(b"\n") + match[0][end:]

    if re.search(rb"""(?i)\b(?:[ft]r?|r[ft])["']""", source):
        source = _with_plain_strings(source)
    for addition in _ADDITIONS:
        source = re.sub(addition, dropped, source)
    return re.sub(_BARE_EXCEPTIONS, rb"\1(\2):", source)


def _with_plain_strings(source: bytes) -> bytes:
    """Empty every sound f-string and t-string, such as `f"{row["id"]}"`."""
    from casper_code import grammars

    pieces: list[bytes] = []
    position, stack = 0, [grammars.parse("python", source)]
    while stack:
        node = stack.pop()
        if node.type != "string":
            stack += reversed(node.named_children)
        elif not node.has_error and set((node.children[0].text or b"").lower()) & set(b"ft"):
            line_breaks = b"\n" * source.count(b"\n", node.start_byte, node.end_byte)
            pieces += source[position : node.start_byte], b'r"""%s"""' % line_breaks
            position = node.end_byte
    return b"".join([*pieces, source[position:]])
