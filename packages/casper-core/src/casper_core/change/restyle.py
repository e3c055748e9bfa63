"""Making a change in the file's own style, where the text that was matched is not spelled as the change spelled it."""

from __future__ import annotations

from casper_core.change.alignment import differences
from casper_core.change.loose import QUOTES
from casper_core.change.text import ending_of, split_lines, without_ending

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


def restyle(found: str, steps: Script, ending: str, lead: str = "") -> list[str]:
    """`found`, which has a line for each old line of `steps`, after the change.

    A kept line stays as the file has it. A new one takes the ending, the quotes and the kind of indentation of the
    line that it replaces, or else of the line before. `lead` is what comes before `found` on its first line.
    """
    old = [line for mark, line in steps if mark != "+"]
    actual = split_lines(found)
    pairs = list(zip(old, actual + [""] * (len(old) - len(actual)), strict=True))
    indents = _Indents(pairs, lead)
    result: list[str] = []
    replaced: list[int] = []
    taken = position = 0
    for mark, line in steps:
        if mark == "+":
            source = replaced[taken] if taken < len(replaced) else max(position - 1, 0)
            said, real = pairs[source]
            body = without_ending(line)
            if taken < len(replaced):
                body = _requoted(body, said, real)
            taken += 1
            if result or not lead:
                body = indents.convert(body, source)
            result.append(body + ((ending_of(real) or ending) if line.endswith("\n") else ""))
            continue
        if mark == " " or taken:
            replaced, taken = [], 0
        if mark == " ":
            result.append(pairs[position][1])
        else:
            replaced.append(position)
        position += 1
    return result


def _requoted(new: str, said: str, real: str) -> str:
    """Only if `new` has the very quotes of the line that it replaces, or a pair could end up mismatched."""
    ours, theirs, files = ([character for character in line if character in QUOTES] for line in (new, said, real))
    if ours != theirs or ours == files:
        return new
    supply = iter(files)
    return "".join(next(supply) if character in QUOTES else character for character in new)


class _Indents:
    """How the change's indentation corresponds to the file's."""

    def __init__(self, pairs: list[tuple[str, str]], lead: str) -> None:
        self._by_line = {
            number: (_indent(said), _indent(real))
            for number, (said, real) in enumerate(pairs)
            if said.strip() and (number or not lead)
        }
        self._known = dict(reversed(self._by_line.values()))
        self._agree = all(said == real for said, real in self._by_line.values())
        if lead.isspace() and self._known and all(said != real for said, real in self._known.items()):
            self._known.setdefault("", lead)  # the whole block was sent without its indentation

    def convert(self, line: str, beside: int) -> str:
        indent = _indent(line)
        if self._agree or not line.strip():
            return line
        said, real = self._by_line.get(beside, (None, ""))
        if said != indent:
            real = self._known[indent] if indent in self._known else self._derive(indent)
        return real + line[len(indent) :]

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


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
