"""What can happen while a change is being written: a signal, or another program's write, which no lock keeps out."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_files.change.commit.disk import append
from casper_files.change.commit.nodes import MAX_BYTES, is_directory
from casper_files.read.seen import stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.system.signals import HeldSignals
    from casper_files.change.commit.nodes import Change


class Overtaken(Exception):
    """Another program has changed `path` since it was read."""

    def __init__(self, path: str) -> None:
        self.path = path


class Interference:
    """The checks that `disk.write_changes` makes as it goes. Leaving its `with` block looks one last time."""

    def __init__(self, call: Call, signals: HeldSignals, only: Change | None) -> None:
        """`only` is the change, if there is just one. A patch could not hold all of its files open."""
        self._call = call
        self._signals = signals
        self._only = only
        self._replaced: int | None = None
        self._rewritten: set[str] = set()

    def __enter__(self) -> Interference:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._replaced is None or not self._only or not (before := self._only.before):
            return
        with open(self._replaced, "rb") as file:
            if not kind and stamp_of(os.fstat(self._replaced)) != before.stamp:
                self._rescue(self._only.path, before.data, file.read(MAX_BYTES))

    def while_preparing(self) -> None:
        """Stop for a signal. Nothing shows yet, so that is quicker than finishing."""
        if self._signals.received:
            raise Failure("a signal interrupted the change, and nothing was changed")

    def before_touching(self, change: Change) -> None:
        """Make sure that the path still holds what was read, at the last moment before it is replaced or removed."""
        before = change.before
        if is_directory(before) or (before and before.inode in self._rewritten):
            return
        if before and before.inode:
            self._rewritten.add(before.inode)  # from here on, its other names change by our own doing
        try:
            if change is self._only and before and change.after and before.kind == stat.S_IFREG and not before.inode:
                self._replaced = os.open(change.path, os.O_RDONLY | os.O_NONBLOCK)
            status = os.lstat(change.path)
        except (FileNotFoundError, NotADirectoryError):
            if before:
                raise Overtaken(change.path) from None
            return
        if not before or (stamp_of(status), status.st_mode) != (before.stamp, before.mode):
            raise Overtaken(change.path)

    def _rescue(self, path: str, read: bytes, late: bytes) -> None:
        """Save a write that reached the old file between the last look and the rename."""
        if late == read:
            return
        try:
            if late.startswith(read):
                append(path, late[len(read) :])
                self._call.note(f"(another program added to the end of {path} meanwhile, and that was kept)")
            else:
                from casper_files.change.commit import kept

                copy = self._call.unconfined(kept.save, late)
                self._call.note(f"(another program wrote {path} at the same moment; {copy})")
        except OSError as error:
            self._call.note(f"(another program wrote {path} at the same moment, and that is lost: {error.strerror})")
