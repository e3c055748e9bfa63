"""The one way to change users' files: lock, read, plan, and commit all of the changes or none."""

from __future__ import annotations

import errno
import os
import stat

from casper_core.errors import Failure
from casper_core.system import directories, storage
from casper_core.system.signals import HeldSignals
from casper_files.change.commit import history, layout
from casper_files.change.commit.disk import write_changes
from casper_files.change.commit.interference import Interference, Overtaken
from casper_files.change.commit.locks import Locks, slots
from casper_files.change.commit.nodes import Change, Node, ancestors, identity, is_directory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Protocol, TypeVar

    from casper_core.call import Call
    from casper_jail.policy import Policy

    Result = TypeVar("Result", covariant=True)

    class Operation(Protocol[Result]):
        """One request to change files, such as an edit. It may read them, but only `transact` writes."""

        label: history.Label

        def prepare(self) -> set[str]:
            """Check the request, and return the resolved paths that it expects to change."""

        def plan(self) -> list[Change]:
            """Read the files, which are locked by then, and return the changes. It may be called again.

            A change from a node to that very node goes into the history alone.
            """

        def report(self, number: int | None) -> Result:
            """Add the call's notes and return the primitive's result. `number` is the change's id in the history."""


_ATTEMPTS = 8
_ADVICE = {
    errno.EACCES: "A change needs write access to the file's directory",
    errno.EBUSY: "The file is a mount point, which only a command such as `tee` can rewrite",
    errno.EDQUOT: "Make room and try again",
    errno.ENOSPC: "Make room and try again",
    errno.EFBIG: "Raise the limit on file size (`ulimit -f`)",
}


def transact(call: Call, operation: Operation[Result], force: bool = False) -> Result:
    """Carry out `operation`: lock its paths, let it read and plan, and make all of its changes or none.

    If the history cannot take them, they are made only with `force`.
    """
    paths = operation.prepare()
    for _ in range(_ATTEMPTS):
        with _lock(call, paths) as locks:
            changes = operation.plan()
            touched = {change.path for change in changes if change.affects_file}
            if not touched <= paths:  # links that a patch itself changes led to files that were not locked
                paths |= touched
                trouble = "the links that lead to the patch's files keep changing"
                continue
            try:
                recorded = touched or "undoes" in operation.label
                number = _commit(call, operation.label, changes, locks, force) if recorded else None
                break
            except Overtaken as overtaken:
                trouble = f"another program keeps changing {overtaken.path}"
    else:
        raise Failure(f"{trouble}; nothing was changed, so try again")
    return operation.report(number)


def _lock(call: Call, paths: Collection[str]) -> Locks:
    """Lock the resolved `paths`. Whoever held them last may have died, so its change is rolled back first."""
    settled = set()
    while True:
        locks = Locks()
        try:
            locks.take(paths)
            if not call.unconfined(_any_journal):
                return locks
            from casper_files.change.commit import journal

            # One that is there again is whole, but could not be removed.
            if not (entry := call.unconfined(journal.blocking, list(slots(paths)))) or entry in settled:
                return locks
        except BaseException:
            locks.release()
            raise
        locks.release()
        call.unconfined(journal.recover_entry, entry)
        settled.add(entry)


def _commit(call: Call, label: history.Label, changes: list[Change], locks: Locks, force: bool) -> int | None:
    """Make `changes` and the directories that they need, and return their id in the history."""
    changes = changes + _missing_directories(changes)
    if policy := call.policy:
        if label["tool"] != "undo":
            _refuse_guarded(policy, changes)
            for node in (node for change in changes for node in (change.before, change.after) if node):
                node.doubted = True
        for change in changes:  # a jail may grant one file without its directory
            above = os.path.dirname(change.path)
            alone = not policy.may_write(above) or policy.is_wide(above)
            if change.before and change.after and change.affects_file and alone:
                change.before.inode = change.after.inode = identity(change.path)
    call.will_change()
    with HeldSignals() as signals:
        number = history.begin(call, label, changes, force)
        _write(call, [change for change in changes if change.before is not change.after], locks, signals, number)
        call.unconfined(history.finish, number, True)
    return number


def _refuse_guarded(policy: Policy, changes: list[Change]) -> None:
    """Fail if a change is to what programs outside the jail obey."""
    from casper_jail import guarded

    links = {each.path: each.after.data for each in changes if each.after and each.after.kind == stat.S_IFLNK}
    reasons = [*guarded.refusals(policy, [change.path for change in changes if change.affects_file]).values()]
    reasons += [guarded.link_refusal(policy, path, os.fsdecode(target)) for path, target in links.items()]
    if why := next(filter(None, reasons), ""):
        raise Failure(f"nothing was changed: {why}. Only the user can change it, or grant that very path")


def _write(call: Call, changes: list[Change], locks: Locks, signals: HeldSignals, number: int | None) -> None:
    """Write all of `changes` or none. For a single rename or append, the pending entry in the history is enough."""
    files = [change for change in changes if change.affects_file]
    only = files[0] if len(files) == 1 and (files[0].appends or not files[0].in_place) else None
    entry = None
    try:
        if files and not only:
            from casper_files.change.commit.journal import record

            entry = record(call, changes, locks, number)
        with Interference(call, signals, only) as interference:
            write_changes(changes, interference)
    except BaseException as error:
        _abort(changes, error.path if isinstance(error, Overtaken) else None)
        call.unconfined(history.finish, number, False)
        _close(call, entry, changes)
        if isinstance(error, OSError):
            advice = f". {_ADVICE[error.errno]}" if error.errno in _ADVICE else ""
            raise Failure(f"cannot write {error.filename}: {error.strerror}; nothing was changed{advice}") from None
        raise
    _close(call, entry, changes)


def _any_journal(call: Call) -> bool:
    return bool(storage.names(f"{directories.state()}/journal") or storage.names(layout.pending_directory()))


def _missing_directories(changes: list[Change]) -> list[Change]:
    known = {c.path for c in changes if not (is_directory(c.before) and is_directory(c.after))}
    missing = []
    for change in changes:
        new = False  # beneath a directory that is yet to be made, the disk has nothing to say
        for directory in [*ancestors(change.path)][::-1] if change.after and change.affects_file else ():
            if directory not in known:
                if not new and os.path.isdir(directory):
                    continue
                if not new and os.path.lexists(directory):
                    raise Failure(f"cannot create {change.path}: {directory} is not a directory")
                known.add(directory)
                missing.append(Change(directory, None, Node(stat.S_IFDIR | 0o777)))
            new = True
    return missing


def _abort(changes: list[Change], overtaken: str | None) -> None:
    """Roll back a commit that failed, but for a path that another program has `overtaken`.

    If that fails too, the journal's entry stays for the next call.
    """
    from casper_files.change.commit.rollback import Survey

    try:
        Survey(changes, overtaken).roll_back()
    except OSError as error:
        raise Failure(
            f"a change failed, and {error.filename} could not be put back: {error.strerror}. "
            "The next call will try again"
        ) from None


def _close(call: Call, entry: str | None, changes: list[Change]) -> None:
    if entry:
        from casper_files.change.commit.journal import close

        close(call, entry, changes)
