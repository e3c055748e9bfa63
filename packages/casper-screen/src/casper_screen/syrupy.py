"""Screens as syrupy snapshots that a person can read and review. It needs the `snapshots` extra."""

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from ._describe import Description, describe
from ._session import Session
from ._snapshot import Snapshot
from ._terminal import Terminal

__all__ = ["ScreenExtension"]


class ScreenExtension(SingleFileSnapshotExtension):
    """Takes a program, a Terminal or a Snapshot. Each has a file to itself, so xdist's workers never share one."""

    file_extension = "screen"
    _write_mode = WriteMode.TEXT

    def serialize(self, data: object, **_: object) -> str:
        screen = data.snapshot() if isinstance(data, Session | Terminal) else data
        if not isinstance(screen, Snapshot | Description):
            raise TypeError(f"a screen snapshot is taken of a program, a Terminal or a Snapshot, not of {data!r}")
        return str(describe(screen) if isinstance(screen, Snapshot) else screen)
