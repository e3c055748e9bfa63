"""What `help` and `--version` print."""

from __future__ import annotations

from casper_cli import __version__
from casper_cli.verbs import VERBS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.tools.wire import Card


def usage(asked: str) -> str:
    if asked == "--version":
        return f"casper {__version__}\n"
    verbs = "".join(f"  {verb:<14}{about}\n" for verb, about in VERBS.items())
    return (
        "usage: casper <verb> [--json | --cbor]\n\n"
        "A tool runner and terminal surface for coding agents.\n\n"
        f"{verbs}\n"
        "Replies are JSON, or text for a person when stdout is a terminal. Try: casper run ls\n"
    )


def tool_usage(card: Card) -> str:
    """A tool's description and arguments."""
    from casper_cli.person import paint

    required = card["parameters"].get("required", ())
    lines = [f"usage: casper run {card['name']} name=value…", "", card["description"], ""]
    for name, declared in card["parameters"].get("properties", {}).items():
        kind = "|".join(map(str, declared["enum"])) if "enum" in declared else declared.get("type", "any")
        about = ["(required)" if name in required else "", declared.get("description", "")]
        lines.append(f"  {name:<14}{kind!s:<9} {' '.join(filter(None, map(str, about)))}".rstrip())
    return paint(None, "\n".join(lines).rstrip() + "\n")
