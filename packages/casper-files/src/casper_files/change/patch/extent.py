"""Where a hunk stops and the words around a patch start.

Doubt goes to the hunk: a line wrongly taken for context fails to match, while one wrongly taken for prose is lost.
"""

from __future__ import annotations

import re
from itertools import takewhile

from casper_core.errors import Failure
from casper_files.change.patch.hunks import is_blank, without_trailing_blanks

_OPENER = re.compile(r"(`{3,}|~{3,})|.*<<-? ?['\"]?([A-Z_]+)['\"]?\s*$")
_NEXT_FILE = re.compile(r"diff -|Index: |Only in .*: |Binary files .* differ$")
_ENDING = re.compile(r"```|~~~|\*\*\* End ")
_SENTENCE = re.compile(r"[#*_>( ]*+[^\W\d_a-z][^\W_]*+(?:[ ,:'’*](?!=)|[.!。](?!\w)|$)")
_INDENTED = re.compile(r"(?:\t|  )\s*+(?![-*] |\d+\. )")
# Neither a bullet, an arrow nor a rule.
_CHANGE = re.compile(r"(?![-+] \S|-> |--+\s*$|---.*---\s*$)[-+]")
_STRUCTURE = re.compile(r"@@|\s*(?:@@ -\d|diff --git |\*\*\* (?:Begin Patch|(?:\w+ File|Move to):))")


def require_prose(line: str, number: int) -> None:
    """Refuse a line that would be passed over, if it may ask for a change.

    `+import os` outside every hunk is refused. The bullet `- adds an import` and the rule `---` pass.
    """
    if _CHANGE.match(line) or _STRUCTURE.match(line) or re.match(r"Binary files .* differ$", line):
        raise Failure(
            f"line {number} of the patch, {line.strip()[:80]!r}, belongs to no file's changes. Put it under its "
            "file's header or leave it out, and use one format and one indentation throughout"
        )


def closer_of(line: str) -> str | None:
    """The line that would close the fence or here-document that `line` opens: `EOF` for `git apply <<'EOF'`."""
    return (found[1] or found[2]) if (found := _OPENER.match(line)) else None


def counted_end(lines: list[str], at: int, old: int, new: int, *, unspaced: bool = False) -> int | None:
    """Where a hunk ends if its counts are true. With `unspaced`, a line without a mark is context."""
    while at < len(lines) and (old > 0 or new > 0 or lines[at].startswith("\\ ")):
        mark = lines[at][0]
        if mark not in " -+\\":
            if not (unspaced or is_blank(lines[at])):
                return None
            mark = " "
        old, new, at = old - (mark in " -"), new - (mark in " +"), at + 1
    return at if old == new == 0 else None


def body_of(
    lines: list[str], announced: tuple[int, int] | None, closers: list[str], *, before_a_file: bool
) -> tuple[list[str], str]:
    """The hunk among `lines`, which run to the next header, and the first line that only a guess left out of it.

    The hunk ends where its counts say, if only prose follows. Otherwise it runs at least to its last `+` or `-` line,
    and then to the fence that closes the patch, or to a sentence. So an unmarked `EOF` between two changes is context.
    """
    counted = counted_end(lines, 0, *announced) if announced else None
    if counted is not None and _is_trailer(lines[counted:]):
        return lines[:counted], ""
    changes = [at for at, line in enumerate(lines) if line[0] in "+-"]
    reach = (counted_end(lines, 0, *announced, unspaced=True) if announced else None) or 0
    certain = max((at + 1 for at in changes if at < reach or _CHANGE.match(lines[at])), default=0)
    end = _closed_at(lines, certain, announced, closers)
    if end is None:
        end = _prose_at(lines, changes[-1] + 1 if changes else 0, announced, before_a_file)
    wording = (line for line in lines[end:] if line.strip() and line.rstrip() not in closers)
    guess = next((line for line in wording if not _ENDING.match(line)), "")
    return without_trailing_blanks(lines[:end]), "" if _NEXT_FILE.match(guess) else guess.strip()


def _is_trailer(lines: list[str]) -> bool:
    """Whether what follows a hunk's counted end is no part of it: nothing, a mail's signature, or prose.

    `-- ` above `2.43.0` is git's signature, and `That fixes it.` is prose. `+one more` shows that the counts are wrong.
    """
    if not (filled := [line for line in lines if not line.isspace()]):
        return True
    first, *rest = filled
    signed = first.rstrip() == "--" and bool(rest) and rest[0][0] not in " +-\\"
    if (first[0] in " +-" and not signed) or any(map(_CHANGE.match, rest)):
        return False
    if _is_code(lines, lines.index(first)) and not _ENDING.match(first):
        return False
    apart = signed or lines[0].isspace() or _ENDING.match(first) or _SENTENCE.match(first)
    return bool(apart) or not any(line[0] in "+-" for line in rest)


def _is_code(lines: list[str], at: int) -> bool:
    """Whether the paragraph at `at` has an indented line, other than in a list, as `Foo:` above `    bar()` does."""
    paragraph = takewhile(str.strip, (lines[n] for n in range(at, len(lines))))
    return any(map(_INDENTED.match, paragraph))


def _closed_at(lines: list[str], start: int, announced: tuple[int, int] | None, closers: list[str]) -> int | None:
    """The line that closes the fence around the patch: the first, unless the counts lead to another.

    A hunk that adds a fenced block to a README may have lost the `+` of that block's own fence.
    """
    closings = [at for at in range(start, len(lines)) if lines[at].rstrip() in closers]
    if not closings:
        return None
    promised = closings[0] + _missing_additions(lines[: closings[0]], announced)
    return promised if promised in closings[1:] and lines[promised] == lines[closings[0]] else closings[0]


def _prose_at(lines: list[str], start: int, announced: tuple[int, int] | None, before_a_file: bool) -> int:
    """Where prose starts after the last change: at a sentence that follows a blank line, such as `This fixes it.`

    It is part of the hunk after all if the counts promise added lines that reach that far.
    """
    for at in range(start, len(lines)):
        if before_a_file and _NEXT_FILE.match(lines[at]):
            return at
        remark = at and is_blank(lines[at - 1]) and lines[at][0] != " " and _SENTENCE.match(lines[at])
        if (remark and not _is_code(lines, at)) or _ENDING.match(lines[at]):
            body = without_trailing_blanks(lines[:at])
            return len(lines) if len(body) + _missing_additions(body, announced) > at else at
    return len(lines)


def _missing_additions(body: list[str], announced: tuple[int, int] | None) -> int:
    """How many added lines the counts promise straight after `body`. They would have lost their `+`.

    Under `@@ -1 +1,3 @@`, a body of `-a` and `+b` lacks two.
    """
    if not (announced and body):
        return 0
    old = announced[0] - sum(line[0] not in "+\\" for line in body)
    new = announced[1] - sum(line[0] not in "-\\" for line in body)
    return max(new - old, 0) if old == 0 or body[-1][0] in "+-" else 0
