"""Keeping the files that programs outside the jail obey as the user left them. `guarded` says which those are.

Before a program starts, a `Guard` brings the project's `record` up to date, taking every change since the last program
for the user's. It says what to freeze, and takes a lease. When the program and all that it started have ended,
`release` compares again, and `putback` undoes whatever differs and no mount held. While a lease stands, as for a job,
`check` does the same for each call. `news` tells what was done.

`folders` finds guarded names anywhere in the project, `gitkeys` knows which of git's keys may last, and `disk` changes
files where a command may be tampering.
"""

from __future__ import annotations

import os
import stat
import time

from casper_jail import guarded, leases
from casper_jail.guard.record import Record, directory_of
from casper_jail.guarded import CONFIG, FIXED
from casper_jail.leases import Lease
from casper_jail.names import HARNESS_FILES, INSTRUCTIONS
from casper_jail.paths import beneath, open_exact, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from casper_jail.guard.putback import PutBack
    from casper_jail.policy import Policy

_MOST_FROZEN_REPOSITORIES = 12  # each costs some mounts on every command. The rest are put back.
_SWEEP_PER_FOLDER = 100_000  # nanoseconds of running after which a look at one more directory is not noticed
_TELLING = (".git", "init", "clone", "worktree", *HARNESS_FILES, *INSTRUCTIONS)

_held: list[Guard] = []
_expected = ""


class Guard:
    """One program's lease. The jail must freeze `frozen`, lay each of `links` over its key, and open `copies`."""

    def __init__(self, policy: Policy, mounts: bool) -> None:
        self.policy = policy
        self.frozen: list[str] = []
        self.links: dict[str, str] = {}
        self.copies = f"{directory_of(policy)}/git"
        self._thorough = _is_telling()
        self._index = _index_time(policy)
        self._descriptors: list[int] = []
        with Record(policy) as record:
            _Round(policy, record, self._thorough).settle()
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
            if kind == CONFIG and stat.S_ISREG(record.stamps[path][0]):
                self.links[path] = _link_to_copy(policy, record, path)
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
                # The far directories are swept as often as costs little, and whenever git may have met a repository.
                ran = sum(end - start for start, end in record.spans)
                due = ran > far * _SWEEP_PER_FOLDER
                thorough = self._thorough or due or _index_time(policy) != self._index
                _Round(policy, record, thorough).settle(unattended)
                lease.end(policy.records)
        finally:
            self.forget()

    def forget(self) -> None:
        """Close its descriptors, as a fork must."""
        self.lease.forget()
        while self._descriptors:
            os.close(self._descriptors.pop())


def expect(command: str) -> None:
    """Give the text of the next command. In a large project, one that names a guarded file gets a sweep of it all."""
    global _expected
    _expected = command.lower()


def release(unattended: bool = False) -> None:
    """Put back what this process's programs changed, now that all have ended. `unattended` ones ran between calls."""
    while _held:
        _held[-1].release(unattended)


def check(policy: Policy) -> bool:
    """Put back what the project's running programs have changed so far, and say whether there are any."""
    if running := policy.top in leases.projects(policy.records):
        with Record(policy) as record:
            _Round(policy, record, _is_telling()).settle()
    return running


def adopt(policy: Policy) -> None:
    """Take the guarded files as they are for the user's, though a program is running."""
    if policy.top in leases.projects(policy.records):
        with Record(policy) as record:
            _Round(policy, record, trusting=True).settle()


def offer_config(policy: Policy, path: str, data: bytes) -> None:
    """Give the git configuration at `path` what may last of `data`."""
    with Record(policy) as record:
        (round := _Round(policy, record)).settle()
        if record.guarded.get(path, "?")[0] != CONFIG or not policy.may_write(path) or os.path.islink(path):
            raise policy.error(f"{path} is not the configuration of a repository in this jail")
        round.putback().merge(path, record.contents(path) or b"", data)
        round.tell(unattended=False)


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


class _Round:
    """One comparison of the guarded files with the record. A `thorough` one sweeps the far directories too."""

    def __init__(self, policy: Policy, record: Record, thorough: bool = False, trusting: bool = False) -> None:
        self._policy, self._record, self._thorough = policy, record, thorough
        self._putback: PutBack | None = None
        standing = leases.standing(policy.records)
        self._abandoned = [lease for lease in standing if lease.project == policy.top and lease.is_abandoned()]
        own = [lease for lease in standing if lease.project == policy.top or not lease.is_abandoned()]
        self._alone = not own
        self._leases: Sequence[Lease] = [] if trusting or record.is_new else own

    def putback(self) -> PutBack:
        if not self._putback:
            from casper_jail.guard.putback import PutBack

            self._putback = PutBack(self._policy, self._record)
        return self._putback

    def settle(self, unattended: bool = True) -> None:
        policy, record = self._policy, self._record
        record.folders.sweep(record.far_folders, self._thorough)
        named = guarded.in_places(policy, record.folders.places | guarded.own_places(policy))
        new = named.keys() - record.guarded.keys()
        if new or not named.items() <= record.guarded.items():
            record.guarded |= named
            record.changed = True
        self._compare(new)
        self._merge_copies()
        self._follow_names(named)
        if self._thorough and record.spans:
            record.spans, record.changed = [], True
        for lease in self._abandoned:
            lease.end(policy.records)
        self.tell(unattended)

    def tell(self, unattended: bool) -> None:
        if self._putback and (lines := self._putback.lines(unattended)):
            with open(f"{self._record.directory}/news", "ab") as file:
                file.write(os.fsencode("".join(f"{line}\n" for line in lines)))
        self._putback = None

    def _compare(self, new: set[str]) -> None:
        record = self._record
        for _ in range(3):  # a directory that is readable again may hold more
            now = guarded.stamps(record.guarded)
            differing = {path for path, _ in now.items() ^ record.stamps.items()} | record.unsure
            differing |= {path for path, leads in record.leads.items() if record.leading(path) != leads}
            if not differing:
                return
            self.putback().judge(differing, now, new, lambda path: self._is_suspect(path, path in record.saved))
            if not any(stat.S_ISDIR(now[path][0]) and path in record.saved for path in differing if path in now):
                return

    def _is_suspect(self, path: str, known: bool) -> bool:
        """Whether a jailed program may have changed `path`."""
        record = self._record
        top = guarded.holder_of(path, record.guarded)
        able = [lease for lease in self._leases if not guarded.is_opened(path, top, lease.opened)]
        able = [lease for lease in able if lease.could_change(path)]
        place = record.guarded[top][1]
        if known or not (place in record.folders.late or os.path.dirname(place) in record.folders.late):
            return bool(able)
        changed = os.lstat(path).st_ctime_ns if os.path.lexists(path) else 0
        spans = [*record.spans, *((lease.since, changed) for lease in able)]
        return any(start <= changed <= end for start, end in spans)

    def _merge_copies(self) -> None:
        """Take from git's private copies what may last, and bring them up to date."""
        record = self._record
        for config, base in list(record.copies.items()):
            copy = _copy_of(record, config)
            if config not in record.saved:
                del record.copies[config]
                record.changed = True
                continue
            if (theirs := read_file(copy)) != base and theirs:
                self.putback().merge(config, base, theirs)
            if (ours := record.contents(config) or b"") != base or theirs != base:
                self.putback().write_copy(copy, ours)
                record.copies[config], record.changed = ours, True
            if self._alone and os.access(f"{copy}.lock", os.F_OK):  # git was killed
                self.putback().remove_quietly(f"{copy}.lock")

    def _follow_names(self, named: guarded.Guarded) -> None:
        """Guard what the recorded configurations and links name, and forget what is no longer guarded."""
        policy, record = self._policy, self._record

        def read(path: str) -> bytes:  # what is on disk may have changed again
            return (record.contents(path) or b"") if guarded.holder_of(path, record.guarded) else read_file(path)

        while True:
            saved = record.saved.items()
            links = {p: name for p, (mode, _, name) in saved if stat.S_ISLNK(mode) and guarded.holder_of(p, named)}
            if not (more := guarded.named_by(policy, named, links, read)):
                break
            named = named | more
            record.changed |= not more.items() <= record.guarded.items()
            fresh = {path: how for path, how in more.items() if path not in record.guarded}
            record.guarded |= more
            for path, stamp in guarded.stamps(fresh).items():
                if path not in record.saved:
                    record.accept(path, stamp)
        if len(record.guarded) != len(named):
            kept = {} if self._alone else {p: how for p, how in record.guarded.items() if os.path.isdir(how[1])}
            record.guarded = kept | named
            record.made &= {place for _, place in named.values()}
            record.changed = True
            for path in [path for path in record.saved if not guarded.holder_of(path, record.guarded)]:
                record.accept(path, None)


def _is_telling() -> bool:
    return any(word in _expected for word in _TELLING)


def _copy_of(record: Record, config: str) -> str:
    return f"{record.directory}/git/{leases.key(config)}"


def _link_to_copy(policy: Policy, record: Record, config: str) -> str:
    """A link to the private copy of `config`. git follows it, and then locks and replaces the copy."""
    link = f"{record.directory}/links/{leases.key(config)}"
    if config not in record.copies or not os.path.islink(link):
        from casper_jail.guard.putback import PutBack

        for directory in (os.path.dirname(link), f"{record.directory}/git"):
            leases.make_directory(directory)
        record.copies[config], record.changed = record.contents(config) or b"", True
        PutBack(policy, record).write_copy(_copy_of(record, config), record.copies[config])
        if not os.path.islink(link):
            os.symlink(_copy_of(record, config), link)
    return link


def _index_time(policy: Policy) -> int:
    try:
        return os.stat(f"{policy.repository.git_directory}/index").st_ctime_ns if policy.repository else 0
    except OSError:
        return 0
