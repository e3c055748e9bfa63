"""Holding some paths from the reading to the writing, and then changing all of them or none."""

from __future__ import annotations

import errno
import os
import stat

from casper_core.change.commit.disk import ancestors, write_changes
from casper_core.change.commit.locks import Locks
from casper_core.change.commit.nodes import Change, Node
from casper_core.errors import Failure
from casper_core.system import directories

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from casper_core.call import Call

_ADVICE = {
    errno.EACCES: "A change needs write access to the file's directory",
    errno.EBUSY: "The file is a mount point, which only a command such as `tee` can rewrite",
    errno.EDQUOT: "Make room and try again",
    errno.ENOSPC: "Make room and try again",
    errno.EFBIG: "Raise the limit on file size (`ulimit -f`)",
}


class Transaction:
    def __init__(self, call: Call, paths: Collection[str]) -> None:
        """Lock the resolved `paths`. Whoever held them last may have died, so its change is rolled back first."""
        while True:
            self._locks = Locks()
            try:
                self._locks.take(paths)
                if not _any_journal():
                    return
                from casper_core.change.commit import journal

                if not (entry := journal.blocking(paths)):
                    return
            except BaseException:
                self._locks.release()
                raise
            self._locks.release()
            journal.resolve(call, entry)

    def __enter__(self) -> Transaction:
        return self

    def __exit__(self, *_: object) -> None:
        self._locks.release()

    def commit(self, changes: list[Change]) -> None:
        """Make `changes`, and the directories that they need."""
        files = [change for change in changes if change.is_of_a_file]
        one_step = len(files) == 1 and not files[0].in_place
        changes = changes + _missing_directories(changes)
        entry = None
        if files and not one_step:
            from casper_core.change.commit.journal import record

            entry = record(changes, self._locks)
        try:
            write_changes(changes)
        except BaseException as error:
            _take_back(changes, entry)
            if isinstance(error, OSError):
                advice = f". {_ADVICE[error.errno]}" if error.errno in _ADVICE else ""
                raise Failure(f"cannot write {error.filename}: {error.strerror}; nothing was changed{advice}") from None
            raise
        _close(entry, changes)


def _any_journal() -> bool:
    try:
        return bool(os.listdir(f"{directories.state()}/journal"))
    except OSError:
        return False


def _missing_directories(changes: list[Change]) -> list[Change]:
    known = {change.path for change in changes}
    missing = []
    for change in changes:
        new = False  # beneath a directory that is yet to be made, the disk has nothing to say
        for directory in [*ancestors(change.path)][::-1] if change.after else ():
            if directory not in known:
                if not new and os.path.isdir(directory):
                    continue
                if not new and os.path.lexists(directory):
                    raise Failure(f"cannot create {change.path}: {directory} is not a directory")
                known.add(directory)
                missing.append(Change(directory, None, Node(stat.S_IFDIR | 0o777)))
            new = True
    return missing


def _take_back(changes: list[Change], entry: str | None) -> None:
    from casper_core.change.commit.rollback import undo

    try:
        undo(changes)
    except OSError as error:
        raise Failure(
            f"a change failed, and {error.filename} could not be put back: {error.strerror}. "
            "The next file call will try again"
        ) from None
    _close(entry, changes)


def _close(entry: str | None, changes: list[Change]) -> None:
    if entry:
        from casper_core.change.commit.journal import close

        close(entry, changes)
