"""One file's outline, as text that fits a budget."""

from __future__ import annotations

from casper_code.definitions import FILE_SECONDS, structures
from casper_code.languages import has_outline
from casper_code.rules.common import VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from casper_code.rules.common import Definition, Structure

NOTE_BYTES = 400  # of a budget, kept for saying what was left out
DEEPEST = 32  # what is nested further counts as this deep, or the work would grow with the square of the depth
_LONG_VARIABLE_LINES = 5
_LANGUAGES = "Python, JavaScript, TypeScript, Rust, Go, C, C++, Java, C#, Ruby, PHP, Lua, bash and Markdown"


def outline(path: str, text: str, budget: int) -> tuple[str | None, str | None]:
    """The primitive `code.outline`: the outline in about `budget` bytes at most, or None and why there is none."""
    found = read(path, text)
    if isinstance(found, str):
        return None, found
    listed = listing(found["definitions"])
    shown = [row for row in listed if row[0] == 0]
    for deepest in range(1, DEEPEST + 1):
        more = [row for row in listed if row[0] <= deepest]
        if len(more) == len(shown) or size(rows(more)) > budget - NOTE_BYTES:
            break
        shown = more
    lines = fitted(rows(shown), budget - NOTE_BYTES)
    notes = []
    if len(shown) < len(listed):
        nested = counted(len(listed) - len(shown), "nested definition")
        notes.append(f"({nested} left out; name= shows those inside one)")
    if len(lines) < len(shown):
        rest = counted(len(shown) - len(lines), "more definition")
        notes.append(f"({rest} from line {shown[len(lines)][1]['first']} left out; name= finds one)")
    if found["error"]:
        notes.append(f"(line {found['error']} could not be parsed, so definitions may be missing or end wrongly)")
    return "\n".join((lines if listed else ["no definitions"]) + notes), None


def read(path: str, text: str) -> Structure | str:
    """One file's structure, or why it has none."""
    if not has_outline(path, text):
        return f"{path} is not in a language with an outline ({_LANGUAGES}); use cat or grep"
    gave_up = f"{path} could not be parsed: the parser gave up, or took over {FILE_SECONDS} s; use cat or grep"
    return structures({path: text})[path] or gave_up


def listing(definitions: list[Definition]) -> list[tuple[int, Definition]]:
    """What an outline lists, with each one's depth.

    A variable is listed if it holds a definition, is exported, is long and at the top, or the file has nothing else.
    """
    wanted = [definition["role"] != VARIABLE for definition in definitions]
    only_variables = not any(wanted)
    for index, definition in reversed(list(enumerate(definitions))):
        if definition["parent"] is not None:
            wanted[definition["parent"]] |= wanted[index]
        elif only_variables or definition["last"] - definition["first"] + 1 >= _LONG_VARIABLE_LINES:
            wanted[index] = True
        else:
            wanted[index] |= definition["signature"].startswith(("export const ", "export let ", "export var "))
    depths: list[int] = []
    for definition in definitions:
        depths.append(0 if definition["parent"] is None else min(depths[definition["parent"]] + 1, DEEPEST))
    return [(depth, found) for depth, found, keep in zip(depths, definitions, wanted, strict=True) if keep]


def rows(listed: Iterable[tuple[int, Definition]]) -> list[str]:
    return [f"{' ' * depth}{span(definition)} {definition['signature']}" for depth, definition in listed]


def span(definition: Definition) -> str:
    first, last = definition["first"], definition["last"]
    return f"{first}-{last}" if last > first else str(first)


def size(lines: Iterable[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def fitted(lines: Iterable[str], budget: int) -> list[str]:
    """As many of the first `lines` as fit."""
    kept = []
    for line in lines:
        budget -= size([line])
        if budget < 0:
            break
        kept.append(line)
    return kept


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def sample(names: list[str], most: int = 3) -> str:
    """The first few `names` on one line, even if they hold line breaks, and how many more there are."""
    listed = ", ".join(names[:most]).replace("\n", "\\n").replace("\r", "\\r")
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
