"""Keeping the files that programs outside the jail obey as the user left them. `guarded` says which those are.

Before a program starts, a `Guard` brings the project's `record` up to date, taking every change since the last program
for the user's. It says what to freeze, and takes a lease. When the program and all that it started have ended,
`release` compares again, and `putback` undoes whatever differs and no mount held. While a lease stands, as for a job,
`check` does the same for each call. `news` tells what was done.

`comparison` is one round of that. `folders` finds guarded names anywhere in the project, `activity` clears a job that
slept, `gitkeys` knows which of git's keys may last, and `disk` changes files where a command may be tampering.
"""

from __future__ import annotations

import os
import stat
import time

from casper_jail import guarded, leases
from casper_jail.guard.comparison import Comparison
from casper_jail.guard.record import Record, directory_of
from casper_jail.guarded import CONFIG, FIXED
from casper_jail.leases import Lease
from casper_jail.names import COPIES
from casper_jail.paths import beneath, open_exact, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

TEND_SECONDS = 2.0
_MOST_FROZEN_REPOSITORIES = 12  # each costs some mounts on every command. The rest are put back.

_held: list[Guard] = []


class Guard:
    """One program's lease. The jail must freeze `frozen`, and mount each value of `copies` and `links` on its key.

    Those lay a link over git's configuration, to a private copy in a directory beside it. git follows the link, and
    then locks and replaces the copy. The link is relative, so that `cp -r` of the repository gets a copy of its own.
    """

    def __init__(self, policy: Policy, mounts: bool) -> None:
        self.policy = policy
        self.frozen: list[str] = []
        self.links: dict[str, str] = {}
        self.copies: dict[str, str] = {}
        self._descriptors: list[int] = []
        with Record(policy) as record:
            Comparison(policy, record, thorough=True).settle()
            inodes = self._freeze(record) if mounts else {}
            self.lease = Lease.take(policy.records, policy.top, policy.writable, policy.opened, inodes)
        _held.append(self)

    def _freeze(self, record: Record) -> dict[str, int]:
        policy = self.policy
        near = {"/", policy.root, policy.top, *policy.above_root(), *policy.granted}
        own = (policy.repository.git_directory, policy.repository.common) if policy.repository else ()
        gits = {place for path, (kind, place) in record.guarded.items() if kind == CONFIG and path in record.stamps}
        # One that a command made can be removed by another.
        nested = sorted(gits - record.made, key=lambda git: (git.count("/"), git))[:_MOST_FROZEN_REPOSITORIES]
        inodes = {}
        for path, (kind, place) in record.guarded.items():
            if path not in record.stamps or kind not in (FIXED, CONFIG) or not policy.may_write(path):
                continue
            if not (place in near or place in own or place in nested) or any(beneath(g, [path]) for g in policy.opened):
                continue
            try:  # while it is open, no other file can get its number
                self._descriptors.append(open_exact(path, os.O_PATH | os.O_NOFOLLOW))
            except OSError:
                continue
            inodes[path] = os.fstat(self._descriptors[-1]).st_ino
            if kind == CONFIG and stat.S_ISREG(record.stamps[path][0]) and (point := _mount_point(path)):
                self.links[path] = _link_to_copy(policy, record, path)
                self.copies[point] = os.path.dirname(record.copy_of(path))
            else:
                self.frozen.append(path)
        return inodes

    def release(self, unattended: bool = False) -> None:
        _held.remove(self)
        policy, lease = self.policy, self.lease
        try:
            if not os.access(lease.file, os.F_OK):  # the store has been deleted, and the record with it
                return
            with Record(policy) as record:
                record.spans += [(lease.since, time.time_ns())] if (far := record.folders.far_count) else []
                record.changed |= bool(far)
                Comparison(policy, record, thorough=True).settle(unattended)
                lease.end(policy.records)
        finally:
            self.forget()

    def forget(self) -> None:
        """Close its descriptors, as a fork must."""
        self.lease.forget()
        while self._descriptors:
            os.close(self._descriptors.pop())


def release(unattended: bool = False) -> None:
    """Put back what this process's programs changed, now that all have ended. `unattended` ones ran between calls."""
    while _held:
        _held[-1].release(unattended)


def tend(unattended: bool) -> None:
    """Call this every `TEND_SECONDS` while this process's programs run. `unattended` ones are checked meanwhile."""
    for each in _held:
        try:
            os.utime(each.lease.file)
            if unattended:
                check(each.policy, thorough=False)
        except OSError:  # the next call meets it too, and says so
            pass


def check(policy: Policy, thorough: bool = True) -> bool:
    """Put back what the project's running programs have changed so far, and say whether there are any."""
    if running := policy.top in leases.projects(policy.records):
        with Record(policy) as record:
            Comparison(policy, record, thorough).settle(sample=True)
    return running


def adopt(policy: Policy) -> None:
    """Take the guarded files as they are for the user's, though a program is running."""
    if policy.top in leases.projects(policy.records):
        with Record(policy) as record:
            Comparison(policy, record, trusting=True).settle(sample=True)


def offer_config(policy: Policy, path: str, data: bytes) -> None:
    """Give the git configuration at `path` what may last of `data`."""
    with Record(policy) as record:
        (comparison := Comparison(policy, record)).settle()
        if record.guarded.get(path, "?")[0] != CONFIG or not policy.may_write(path) or os.path.islink(path):
            raise policy.error(f"{path} is not the configuration of a repository in this jail")
        comparison.putback().merge(path, record.contents(path) or b"", lambda: data)
        comparison.tell(unattended=False)


def news(policy: Policy) -> list[str]:
    """What has been put back since this was last asked, a line for each round."""
    file = f"{directory_of(policy)}/news"
    try:
        os.rename(file, mine := f"{file}.{os.getpid()}")
    except OSError:
        return []
    lines = os.fsdecode(read_file(mine)).splitlines()
    os.unlink(mine)
    return lines


def _link_to_copy(policy: Policy, record: Record, config: str) -> str:
    link = f"{record.directory}/git/link-{os.path.basename(config)}"
    if config not in record.copies or not os.path.islink(link):
        from casper_jail.guard.putback import PutBack

        leases.make_directory(os.path.dirname(record.copy_of(config)))
        record.copies[config], record.changed = record.shown(config), True
        PutBack(policy, record).write_copy(record.copy_of(config), record.copies[config])
        if not os.path.islink(link):
            os.symlink(f"{COPIES}/{os.path.basename(config)}", link)
    return link


def _mount_point(config: str) -> str:
    """Make the directory beside `config` where its copy is seen. Nothing if that cannot be.

    It stays, empty: making and removing it would have every command change the git directory.
    """
    try:
        git = open_exact(os.path.dirname(config))
        try:
            os.mkdir(COPIES, dir_fd=git)
        finally:
            os.close(git)
    except OSError:
        pass
    point = f"{os.path.dirname(config)}/{COPIES}"
    return point if guarded.is_directory(point) else ""
