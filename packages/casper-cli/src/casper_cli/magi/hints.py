"""`brief`, `back` and `keep`: what magi keeps of a result once it has left the model's context.

`brief` is a one-line summary, `back` says how to get the result again, and `keep` asks to hold on to it. magi loses the
whole result if one has the wrong type, so a tool's own are converted, and those that it leaves out are made here.
"""

from __future__ import annotations

from casper_core.system import jsontext
from casper_core.system.text import clean, count_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.tools.wire import Result

_SUBJECTS = ("command", "pattern", "name", "glob", "path", "id")
_PART_CHARACTERS = 80
_MOST_BACK_CHARACTERS = 500


def add(result: Result, tool: str, args: object, repeatable: bool) -> None:
    """Give `result` all three. A call is `repeatable` if it only reads, so that sending it again does no harm."""
    if "brief" not in result:
        result["brief"] = _summary(result["said"], tool, args)
    if "back" not in result and repeatable and not result.get("failed"):
        again = f"{tool} {jsontext.dumps(args or {})}"
        if len(again) <= _MOST_BACK_CHARACTERS:
            result["back"] = again
    for key in ("brief", "back"):
        if key in result:
            value = result[key]
            result[key] = clean(value if isinstance(value, str) else jsontext.dumps(value))
    result["keep"] = bool(result.get("keep", result.get("failed")))


def _summary(said: str, tool: str, args: object) -> str:
    """Such as `shell make: 40 lines, ending "(exit 2)"`, or `edit a.py: edited a.py: 1 replacement at line 3`."""
    given = args if isinstance(args, dict) else {}
    subject = next((f" {_short(given[name])}" for name in _SUBJECTS if given.get(name)), "")
    lines = count_lines(said)
    last = _short(said.rstrip("\n").rpartition("\n")[2])
    return f"{tool}{subject}: " + (last if lines == 1 else f'{lines} lines, ending "{last}"' if lines else "nothing")


def _short(value: object) -> str:
    text = " ".join(str(value)[: 4 * _PART_CHARACTERS].split())
    return text if len(text) <= _PART_CHARACTERS else text[:_PART_CHARACTERS] + "…"
