"""Making a change in the file's own style, where the text that was matched is not spelled as the change spelled it."""

from __future__ import annotations

from collections.abc import Iterable

from casper_core.system.text import ending_at, ending_of, indent_of, split_lines, without_ending
from casper_files.change.diff.alignment import differences
from casper_files.change.match.punctuation import merge_tokens, require_sure_quotes

# Lines, each marked " " (kept), "-" or "+".
EditScript = list[tuple[str, str]]


def edit_script(old: str, new: str) -> EditScript:
    """The lines of `old` and `new` in one list, each marked as kept, removed or added."""
    a, b = (split_lines(text.replace("\r\n", "\n")) for text in (old, new))
    steps: EditScript = []
    done = 0
    for start, end, new_start, new_end in differences(a, b):
        steps += [(" ", line) for line in a[done:start]]
        steps += [("-", line) for line in a[start:end]] + [("+", line) for line in b[new_start:new_end]]
        done = end
    return steps + [(" ", line) for line in a[done:]]


def merge_span(text: str, start: int, end: int, old: str, new: str) -> str:
    """`text` with `new` merged in for the span that `old` matches loosely.

    A block that was sent at the margin, and found four spaces in, has its new lines indented by four spaces too.
    """
    found, ending = text[start:end], ending_at(text, end)
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    if lead and lead == indent_of(lead) and not found[0].isspace():
        # What stays of the last line would need the indentation, if the change leaves nothing before it.
        stranded = not old.endswith("\n") and new[-1:] in ("", "\n") and text[end : end + 1] not in "\r\n"
        if _is_dedented(old, lead + found) or (not new and old.endswith("\n")):
            rest = lead + text[end:] if stranded else text[end:]
            return text[: start - len(lead)] + _changed(lead + found, old, new, ending, "") + rest
    return text[:start] + _changed(found, old, new, ending, lead) + text[end:]


def merge_lines(found: str, steps: EditScript, ending: str, lead: str = "") -> list[str]:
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


def restore_lost_spaces(steps: EditScript, found: list[str]) -> EditScript:
    """A hunk's steps, mended where the first space of a line's indentation was read as the mark of context.

    The context line `    return x`, sent without its mark, is read as having three spaces where the file has four.
    """
    reals = iter(found)
    depths = [(mark, indent_of(line), "" if mark == "+" else indent_of(next(reals))) for mark, line in steps]
    if any(mark == "-" and real == " " + sent for mark, sent, real in depths):
        return steps  # the whole hunk is one column short
    even = not any(sent.count(" ") % 2 for mark, sent, _ in depths if mark != " ")
    return [
        (mark, " " + line)
        if mark == " " and sent != real and (real == " " + sent or (even and sent.count(" ") % 2))
        else (mark, line)
        for (mark, line), (_, sent, real) in zip(steps, depths, strict=True)
    ]


def _is_dedented(old: str, found: str) -> bool:
    """Whether all of `old` was moved to the margin, rather than merely starting after its first line's indentation.

    For an `if` at depth 4 with its body at 8, sending them at 0 and 4 is dedented, and at 0 and 8 is not.
    """
    lead = len(indent_of(found))
    pairs = list(zip(old.split("\n"), found.split("\n"), strict=False))[1:]
    depths = [(indent_of(sent), indent_of(real)) for sent, real in pairs if sent.strip()]
    return bool(depths) and all(
        len(real) > lead and sent not in (real, real.expandtabs(4)) if sent else real for sent, real in depths
    )


def _changed(found: str, old: str, new: str, ending: str, lead: str) -> str:
    if new and not new.endswith("\n") and not old.endswith("\n"):  # a last line is the same line when others follow it
        return without_ending("".join(merge_lines(found + ending, edit_script(old + "\n", new + "\n"), ending, lead)))
    unended = found.count("\n") < old.count("\n")  # `old` ends the file's last line, and the file does not
    borrowed = ending if unended else ""
    return "".join(merge_lines(found + borrowed, edit_script(old, new), ending, lead)).removesuffix(borrowed)


def _added_bodies(steps: EditScript, pairs: list[tuple[str, str]]) -> list[str]:
    """The added lines, without indentation or endings, and spelled as the file spells the lines that they replace."""

    def joined(lines: Iterable[str]) -> str:
        return "".join(without_ending(line).lstrip(" \t") + "\n" for line in lines)

    marks = (mark for mark, _ in steps if mark != "+")
    removed = [pair for mark, pair in zip(marks, pairs, strict=True) if mark == "-"]
    sent, real = (joined(pair[side] for pair in removed) for side in (0, 1))
    added = joined(line for mark, line in steps if mark == "+")
    require_sure_quotes(joined(sent for sent, _ in pairs), joined(real for _, real in pairs), sent, added)
    return (added if sent == real else merge_tokens(sent, real, added)).split("\n")


class _Indents:
    """A mapping from the change's indentation to the file's, learnt from the lines that matched.

    If four spaces matched one tab, a new line with eight spaces gets two tabs.
    """

    def __init__(self, pairs: list[tuple[str, str]], lead: str) -> None:
        self._by_line = {
            number: (indent_of(sent), indent_of(real))
            for number, (sent, real) in enumerate(pairs)
            if sent.strip() and (number or not lead)
        }
        self._known = dict(reversed(self._by_line.values()))
        self._agree = all(sent == real for sent, real in self._by_line.values())
        self._first = (indent_of(pairs[0][0]), indent_of(pairs[0][1]))

    def fitting(self, line: str, beside: int, after_lead: bool) -> str:
        """The indentation to give `line`, which takes the place of the old line `beside` or follows it."""
        indent = indent_of(line)
        if after_lead:
            return self._first[1] if indent == self._first[0] else indent
        if self._agree or not line.strip():
            return indent
        sent, real = self._by_line.get(beside, (None, ""))
        if sent == indent:
            return real
        return self._known[indent] if indent in self._known else self._derive(indent)

    def _derive(self, indent: str) -> str:
        """For a depth that no matched line had: so many levels from the nearest one that did."""
        sent = min(self._known, key=lambda known: (len(known) > len(indent), abs(len(known) - len(indent))))
        real = self._known[sent]
        ours, files = self._units(indent)
        levels, rest = divmod(len(indent) - len(sent), len(ours))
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
        if ours == files:
            return ours, files
        return ("\t", "    ") if ours == "\t" else ("    ", "\t")
