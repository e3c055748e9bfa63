"""What `help` and `--version` print."""

from casper_cli import __version__
from casper_cli.verbs import VERBS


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
