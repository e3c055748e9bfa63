"""Making a change in the file's own style, where the text that was matched is not spelled as the change spelled it."""

from __future__ import annotations

from collections.abc import Iterable

from casper_core.change.diff.alignment import differences
from casper_core.change.match.punctuation import require_sure_quotes, respell
from casper_core.change.text import ending_at, ending_of, indent_of, without_ending
from casper_core.system.text import split_lines

# Lines, each marked " " (kept), "-" or "+".
Script = list[tuple[str, str]]


def script(old: str, new: str) -> Script:
    a, b = (split_lines(text.replace("\r\n", "\n")) for text in (old, new))
    steps: Script = []
    done = 0
    for start, end, new_start, new_end in differences(a, b):
        steps += [(" ", line) for line in a[done:start]]
        steps += [("-", line) for line in a[start:end]] + [("+", line) for line in b[new_start:new_end]]
        done = end
    return steps + [(" ", line) for line in a[done:]]


def restyle_span(text: str, start: int, end: int, old: str, new: str) -> str:
    """`text` with `new` in place of the span that `old` matches loosely."""
    found, ending = text[start:end], ending_at(text, end)
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    if lead and lead == indent_of(lead) and not found[0].isspace():
        # What stays of the last line would need the indentation, if the change leaves nothing before it.
        stranded = not old.endswith("\n") and new[-1:] in ("", "\n") and text[end : end + 1] not in "\r\n"
        if _is_dedented(old, lead + found) or (not new and old.endswith("\n")):
            rest = lead * stranded + text[end:]
            return text[: start - len(lead)] + _changed(lead + found, old, new, ending, "") + rest
    return text[:start] + _changed(found, old, new, ending, lead) + text[end:]


def restyle(found: str, steps: Script, ending: str, lead: str = "") -> list[str]:
    """`found`, which has a line for each old line of `steps`, after the change.

    A kept line stays as the file has it, and so does the kept part of a line. A new line takes the ending and the kind
    of indentation of the line that it replaces, or else of the line before. `lead` comes before `found` on its line.
    """
    old = [line for mark, line in steps if mark != "+"]
    actual = split_lines(found)
    pairs = list(zip(old, actual + [""] * (len(old) - len(actual)), strict=True))
    indents = _Indents(pairs, lead)
    bodies = iter(_added_bodies(steps, pairs))
    result: list[str] = []
    replaced: list[int] = []
    taken = position = 0
    for mark, line in steps:
        after_lead = bool(lead) and not result
        if mark == "+":
            source = replaced[taken] if taken < len(replaced) else max(position - 1, 0)
            taken += 1
            body = indents.fitting(line, source, after_lead) + next(bodies)
            result.append(body + ((ending_of(pairs[source][1]) or ending) if line.endswith("\n") else ""))
            continue
        if mark == " " or taken:
            replaced, taken = [], 0
        real = pairs[position][1]
        if mark == "-":
            replaced.append(position)
        elif lead and after_lead != (position == 0):  # it has moved to the lead's line, or off it
            result.append(indents.fitting(line, position, after_lead) + real.lstrip(" \t"))
        else:
            result.append(real)
        position += 1
    return result


def with_lost_spaces(steps: Script, found: list[str]) -> Script:
    """A hunk's steps, mended where the first space of a line's indentation was read as the mark of context."""
    reals = iter(found)
    depths = [(mark, indent_of(line), "" if mark == "+" else indent_of(next(reals))) for mark, line in steps]
    if any(mark == "-" and real == " " + said for mark, said, real in depths):
        return steps  # the whole hunk is one column short
    even = not any(said.count(" ") % 2 for mark, said, _ in depths if mark != " ")
    return [
        (mark, " " + line)
        if mark == " " and said != real and (real == " " + said or (even and said.count(" ") % 2))
        else (mark, line)
        for (mark, line), (_, said, real) in zip(steps, depths, strict=True)
    ]


def _is_dedented(old: str, found: str) -> bool:
    """Whether all of `old` was moved to the margin. If not, it merely starts after its first line's indentation."""
    lead = len(indent_of(found))
    pairs = list(zip(old.split("\n"), found.split("\n"), strict=False))[1:]
    depths = [(indent_of(said), indent_of(real)) for said, real in pairs if said.strip()]
    return bool(depths) and all(
        len(real) > lead and said not in (real, real.expandtabs(4)) if said else real for said, real in depths
    )


def _changed(found: str, old: str, new: str, ending: str, lead: str) -> str:
    if new and not new.endswith("\n") and not old.endswith("\n"):  # a last line is the same line when others follow it
        return without_ending("".join(restyle(found + ending, script(old + "\n", new + "\n"), ending, lead)))
    unended = found.count("\n") < old.count("\n")  # `old` ends the file's last line, and the file does not
    return "".join(restyle(found + ending * unended, script(old, new), ending, lead)).removesuffix(ending * unended)


def _added_bodies(steps: Script, pairs: list[tuple[str, str]]) -> list[str]:
    """The added lines, without indentation or endings, and spelled as the file spells the lines that they replace."""

    def joined(lines: Iterable[str]) -> str:
        return "".join(without_ending(line).lstrip(" \t") + "\n" for line in lines)

    marks = (mark for mark, _ in steps if mark != "+")
    removed = [pair for mark, pair in zip(marks, pairs, strict=True) if mark == "-"]
    said, real = (joined(pair[side] for pair in removed) for side in (0, 1))
    added = joined(line for mark, line in steps if mark == "+")
    require_sure_quotes(joined(said for said, _ in pairs), joined(real for _, real in pairs), said, added)
    return (added if said == real else respell(said, real, added)).split("\n")


class _Indents:
    """How the change's indentation corresponds to the file's."""

    def __init__(self, pairs: list[tuple[str, str]], lead: str) -> None:
        self._by_line = {
            number: (indent_of(said), indent_of(real))
            for number, (said, real) in enumerate(pairs)
            if said.strip() and (number or not lead)
        }
        self._known = dict(reversed(self._by_line.values()))
        self._agree = all(said == real for said, real in self._by_line.values())
        self._first = (indent_of(pairs[0][0]), indent_of(pairs[0][1]))

    def fitting(self, line: str, beside: int, after_lead: bool) -> str:
        """The indentation to give `line`, which takes the place of the old line `beside` or follows it."""
        indent = indent_of(line)
        if after_lead:
            return self._first[1] if indent == self._first[0] else indent
        if self._agree or not line.strip():
            return indent
        said, real = self._by_line.get(beside, (None, ""))
        if said == indent:
            return real
        return self._known[indent] if indent in self._known else self._derive(indent)

    def _derive(self, indent: str) -> str:
        """For a depth that no matched line had: so many levels from the nearest one that did."""
        said = min(self._known, key=lambda known: (len(known) > len(indent), abs(len(known) - len(indent))))
        real = self._known[said]
        ours, files = self._units(indent)
        levels, rest = divmod(len(indent) - len(said), len(ours))
        if levels < 0:
            return real[: max(len(real) + levels * len(files), 0)] + " " * rest
        return real + files * levels + " " * rest

    def _units(self, indent: str) -> tuple[str, str]:
        """One level of the change's indentation, and one of the file's."""
        depths = sorted(self._known, key=len)
        shallow, deep = depths[0] if len(depths) > 1 else "", depths[-1]
        ours = (deep or indent)[-1]
        files = self._known[deep][-1:] or ours
        if ours == files and len(depths) == 1:
            return ours, files
        width, real = len(deep) - len(shallow), len(self._known[deep]) - len(self._known.get(shallow, ""))
        if 0 < real <= width and width % real == 0:
            return ours * (width // real), files
        if 0 < width < real and real % width == 0:
            return ours, files * (real // width)
        return (ours, files) if ours == files else ("\t", "    ") if ours == "\t" else ("    ", "\t")
