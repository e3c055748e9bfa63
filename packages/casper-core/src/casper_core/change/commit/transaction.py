"""The one way to change users' files: lock, read, plan, and commit all of the changes or none."""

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
    from typing import Protocol, TypeVar

    from casper_core.call import Call

    Result = TypeVar("Result", covariant=True)

    class Operation(Protocol[Result]):
        """One request to change files, such as an edit. It may read them, but only `transact` writes."""

        def prepare(self) -> set[str]:
            """Check the request, and return the resolved paths that it expects to change."""

        def plan(self) -> list[Change]:
            """Read the files, which are locked by then, and return the changes. It may be called again."""

        def report(self) -> Result:
            """Add the call's notes and return the primitive's result, once the last plan has been committed."""


_ATTEMPTS = 5
_ADVICE = {
    errno.EACCES: "A change needs write access to the file's directory",
    errno.EBUSY: "The file is a mount point, which only a command such as `tee` can rewrite",
    errno.EDQUOT: "Make room and try again",
    errno.ENOSPC: "Make room and try again",
    errno.EFBIG: "Raise the limit on file size (`ulimit -f`)",
}


def transact(call: Call, act: str, operation: Operation[Result]) -> Result:
    """Carry out `operation`: lock its paths, let it read and plan, and make all of its changes or none.

    `act` completes "cannot ..." in a refusal, as in "write notes.txt".
    """
    call.outside_jail(act)
    paths = operation.prepare()
    for _ in range(_ATTEMPTS):
        with _lock(call, paths) as locks:
            changes = operation.plan()
            touched = {change.path for change in changes if change.affects_file}
            if touched <= paths:
                _commit(changes, locks)
                break
        paths |= touched  # links that a patch itself changes led to files that were not locked
    else:
        raise Failure("the links that lead to the patch's files keep changing; nothing was changed, so try again")
    return operation.report()


def _lock(call: Call, paths: Collection[str]) -> Locks:
    """Lock the resolved `paths`. Whoever held them last may have died, so its change is rolled back first."""
    while True:
        locks = Locks()
        try:
            locks.take(paths)
            if not _any_journal():
                return locks
            from casper_core.change.commit import journal

            if not (entry := journal.blocking(paths)):
                return locks
        except BaseException:
            locks.release()
            raise
        locks.release()
        journal.recover_entry(call, entry)


def _commit(changes: list[Change], locks: Locks) -> None:
    """Make `changes`, and the directories that they need. A single rename needs no journal entry."""
    files = [change for change in changes if change.affects_file]
    one_step = len(files) == 1 and not files[0].in_place
    changes = changes + _missing_directories(changes)
    entry = None
    if files and not one_step:
        from casper_core.change.commit.journal import record

        entry = record(changes, locks)
    try:
        write_changes(changes)
    except BaseException as error:
        _abort(changes, entry)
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


def _abort(changes: list[Change], entry: str | None) -> None:
    """Roll back a commit that failed. If that fails too, its journal entry stays for the next call."""
    from casper_core.change.commit.rollback import roll_back

    try:
        roll_back(changes)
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
