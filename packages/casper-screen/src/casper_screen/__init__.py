"""Drive and test terminal programs from Python.

A Terminal does no I/O. Its _parser turns bytes into the actions of _sequences and _strings, on a _screen, which is a
_grid of _line objects under a _carriage. A _connection joins a terminal to a _child, which runs under a _keeper, and
keeps a _transcript for expect(). Program and AsyncProgram are both a _session on a connection, and run the same _waits
and _matching. _pytest and syrupy serve pytest, with the text of _describe.
_host stands apart: it draws on the person's own terminal.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._async import AsyncProgram, aspawn
    from ._describe import Region
    from ._host import host
    from ._locate import Location
    from ._program import Program, spawn
    from ._row import Run
    from ._snapshot import Cursor, Snapshot
    from ._style import Style
    from ._terminal import Terminal
    from ._waits import EOF, Expected, WaitError

__all__ = ["AsyncProgram", "Cursor", "Expected", "Location", "Program", "Run", "Snapshot", "Style", "Terminal"]
__all__ += ["EOF", "Region", "WaitError", "aspawn", "host", "spawn"]

# Each name is loaded on first use, so that emulating never pays for processes, nor hosting for pyte.
_HOMES = {
    "AsyncProgram": "_async",
    "Cursor": "_snapshot",
    "EOF": "_waits",
    "Expected": "_waits",
    "Location": "_locate",
    "Program": "_program",
    "Region": "_describe",
    "Run": "_row",
    "Snapshot": "_snapshot",
    "Style": "_style",
    "Terminal": "_terminal",
    "WaitError": "_waits",
    "aspawn": "_async",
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
