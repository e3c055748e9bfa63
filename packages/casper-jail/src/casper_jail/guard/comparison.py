"""One comparison of a project's guarded files with its record, and whose doing each difference is."""

from __future__ import annotations

import os
import stat

from casper_jail import guarded, leases
from casper_jail.paths import read_file, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.guard.putback import PutBack
    from casper_jail.guard.record import Record
    from casper_jail.policy import Policy

_OUTLIVES_KEEPER = 30 * 10**9  # nanoseconds for which an abandoned lease's programs are taken to have gone on


class Comparison:
    """One comparison of the guarded files with the record. A `thorough` one sweeps the far directories too."""

    def __init__(self, policy: Policy, record: Record, thorough: bool = False, trusting: bool = False) -> None:
        self._policy, self._record, self._thorough = policy, record, thorough
        self._putback: PutBack | None = None
        standing = leases.standing(policy.records)
        self._abandoned = [lease for lease in standing if lease.project == policy.top and lease.is_abandoned()]
        own = [lease for lease in standing if lease.project == policy.top or not lease.is_abandoned()]
        self._alone = not own
        self._standing = own
        self._all = self._leases = [] if trusting or record.is_new else own

    def putback(self) -> PutBack:
        if not self._putback:
            from casper_jail.guard.putback import PutBack

            self._putback = PutBack(self._policy, self._record)
        return self._putback

    def settle(self, unattended: bool = True, sample: bool = False) -> None:
        """With `sample`, note how the running programs stand, so that the next round can tell whether they ran."""
        policy, record = self._policy, self._record
        activity = self._activity() if sample else record.activity
        record.folders.sweep(record.far_folders, self._thorough)
        named = self._compare_all()
        if record.changed and (remotes := self._remotes()) != record.remotes:
            record.remotes = remotes
            named = self._compare_all()
        self._follow_names(named)
        if activity != record.activity or (self._alone and (activity or record.clones)):
            record.activity, record.changed = {} if self._alone else activity, True
            record.clones = set() if self._alone else record.clones
        if self._thorough and record.spans and not record.folders.unfinished:
            record.spans, record.changed = [], True
        for lease in self._abandoned:
            lease.end(policy.records)
        self.tell(unattended)

    def tell(self, unattended: bool) -> None:
        if self._putback and (lines := self._putback.lines(unattended)):
            with open(f"{self._record.directory}/news", "ab") as file:
                file.write(os.fsencode("".join(f"{line}\n" for line in lines)))
        self._putback = None

    def _compare_all(self) -> guarded.Guarded:
        """Return what is guarded for its name."""
        policy, record = self._policy, self._record
        # A remote may be where no sweep looks: in the tmp, or in a git directory.
        remotes = [resolve(path) or "" for path in record.remotes if os.access(path, os.F_OK)]
        places = {path: guarded.of_note(guarded.names_in(path)) for path in remotes if policy.may_write(path)}
        named = guarded.in_places(policy, places | record.folders.places | guarded.own_places(policy))
        new = named.keys() - record.guarded.keys()
        if not named.items() <= record.guarded.items():
            record.guarded |= named
            record.changed = True
        self._compare(new)
        self._merge_copies()
        return named

    def _remotes(self) -> set[str]:
        record = self._record
        configs = [(place, path) for path, (kind, place) in record.guarded.items() if kind == guarded.CONFIG]
        return {each for git, path in configs for each in guarded.local_remotes(git, record.contents(path) or b"")}

    def _compare(self, new: set[str]) -> None:
        record = self._record
        for _ in range(3):  # a directory that is readable again may hold more
            now = guarded.stamps(record.guarded)
            differing = {path for path, _ in now.items() ^ record.stamps.items()} | record.unsure
            differing |= {path for path, leads in record.leads.items() if record.leading(path) != leads}
            if not differing:
                return
            if record.activity:  # only now, so that it covers all that `now` shows
                slept = {file for file, seen in self._activity().items() if record.activity.get(file) == seen}
                self._leases = [lease for lease in self._all if lease.file not in slept]
            if not self.putback().judge(differing, now, new, self._is_suspect):
                return

    def _activity(self) -> dict[str, str]:
        from casper_jail.guard.activity import fingerprint

        return {lease.file: seen for lease in self._standing if (seen := fingerprint(lease.keeper))}

    def _is_suspect(self, path: str) -> bool:
        """Whether a jailed program may have changed `path`."""
        record = self._record
        top = guarded.holder_of(path, record.guarded)
        place = record.guarded[top][1]
        late = path not in record.saved and not record.folders.late.isdisjoint((place, os.path.dirname(place)))
        changed = os.lstat(path).st_ctime_ns if os.path.lexists(path) else 0
        able = [
            lease
            for lease in (self._all if late else self._leases)
            if lease.could_change(path) and not guarded.is_opened(path, top, lease.opened)
            # After a crash, what changed long after its keeper was last seen is the user's.
            if lease not in self._abandoned or changed < lease.last_kept() + _OUTLIVES_KEEPER
        ]
        if not late:
            return bool(able)
        spans = [*record.spans, *((lease.since, changed) for lease in able)]
        return any(start <= changed <= end for start, end in spans)

    def _merge_copies(self) -> None:
        record = self._record
        for config, base in list(record.copies.items()):
            copy = record.copy_of(config)
            if config not in record.saved:
                del record.copies[config]
                record.changed = True
                continue
            if self._alone and os.path.isfile(f"{copy}.lock"):  # git was killed
                os.unlink(f"{copy}.lock")
            if read_file(copy) != base or record.shown(config) != base:
                self.putback().exchange(config)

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
