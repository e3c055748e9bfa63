"""Drive and test terminal programs from Python."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._host import host
    from ._program import Program, WaitError, spawn
    from ._snapshot import Cursor, Run, Snapshot
    from ._style import Style
    from ._terminal import Terminal

__all__ = ["Cursor", "Program", "Run", "Snapshot", "Style", "Terminal", "WaitError", "host", "spawn"]

# Each name is loaded on first use, so that emulating never pays for processes, nor hosting for pyte.
_HOMES = {
    "Cursor": "_snapshot",
    "Program": "_program",
    "Run": "_snapshot",
    "Snapshot": "_snapshot",
    "Style": "_style",
    "Terminal": "_terminal",
    "WaitError": "_program",
    "host": "_host",
    "spawn": "_program",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
