"""Deciding, for each guarded file that differs from the record, whether it stays or is put back."""

from __future__ import annotations

import os
import stat

from casper_jail import guarded
from casper_jail.guard.disk import Disk
from casper_jail.guard.record import LARGEST
from casper_jail.guarded import COMMON, CONFIG, FIXED, INSTRUCTION, POINTER
from casper_jail.names import COPIES, HARNESS_FILES
from casper_jail.paths import beneath, read_file, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from casper_jail.guard.record import Record
    from casper_jail.guarded import Stamp
    from casper_jail.policy import Policy


class PutBack:
    """One round. `lines` then says what was done."""

    def __init__(self, policy: Policy, record: Record) -> None:
        self._policy, self._record = policy, record
        self._disk = Disk(policy)
        self._restored: list[str] = []
        self._links: list[str] = []
        self._left: list[str] = []
        self._failed: list[str] = []
        self._keys: dict[str, list[str]] = {}

    def judge(
        self, differing: Collection[str], now: dict[str, Stamp], new: Collection[str], suspect: Callable[[str], bool]
    ) -> bool:
        """Say whether any was put back.

        `new` are the guarded paths that the record lacked. `suspect` says whether a command may have changed one.
        """
        record, policy, acted = self._record, self._policy, False
        groups: dict[str, list[str]] = {}
        for path in sorted(differing):
            if not self._is_as_it_was(path, now.get(path)):
                groups.setdefault(guarded.holder_of(path, record.guarded), []).append(path)
        before = set(record.stamps.values())
        gits = {record.guarded[path][1] for path in new if record.guarded[path][0] == COMMON}
        clones = [os.path.dirname(path) for path in (*new, *gits) if path.endswith("/.git")]
        record.clones |= {path for path in clones if not beneath(policy.root, [path])}
        for top, paths in groups.items():
            kind, place = record.guarded[top]
            files = [now[path] for path in paths if path in now and not stat.S_ISDIR(now[path][0])]
            suspects = list(filter(suspect, paths))
            if suspects and top in new and not beneath(policy.root, [place]):
                if kind in (FIXED, CONFIG) and files and before.issuperset(files):  # its directory was only moved
                    suspects = []
                elif kind == CONFIG:
                    record.made.add(place)
                elif kind == FIXED and os.path.basename(top) in HARNESS_FILES and beneath(place, record.clones):
                    self._left.append(top)
                    suspects = []
            if suspects and not self._is_own(place) and not (resolve(place) == place and os.path.isdir(place)):
                suspects = []
                now = {path: stamp for path, stamp in now.items() if path not in paths}
            for path in paths:
                try:
                    if path not in suspects or self._may_stay(path, kind, top, now.get(path)):
                        record.accept(path, now.get(path))
                    else:
                        acted = True
                        self._put_back(path, kind if path == top else FIXED)
                except OSError as error:
                    self._failed.append(f"{policy.short(path)} ({error.strerror})")
        return acted

    def merge(self, config: str, base: bytes, read_theirs: Callable[[], bytes]) -> None:
        """Give the real `config` what may last of the change from `base`. That is read under git's lock."""
        from casper_jail.guard import gitkeys

        def merge() -> None:
            merged, refused = gitkeys.merge(config, self._record.contents(config) or b"", base, theirs := read_theirs())
            if refused:
                self._keys.setdefault(config, []).extend(refused)
                self._disk.keep(config, theirs)
            self._write_config(config, merged)

        try:
            self._disk.locked(config, merge)
        except OSError as error:
            self._failed.append(f"{self._policy.short(config)} ({error.strerror})")

    def exchange(self, config: str) -> None:
        """Take what may last from git's private copy of `config`, and bring that up to date."""
        record = self._record
        copy, base = record.copy_of(config), record.copies[config]

        def exchange() -> None:
            if (theirs := read_file(copy)) != base and theirs:
                self.merge(config, base, lambda: theirs)
            record.copies[config], record.changed = record.shown(config), True
            self.write_copy(copy, record.copies[config])

        self._disk.locked(copy, exchange)

    def write_copy(self, copy: str, data: bytes) -> None:
        if guarded.is_directory(copy):
            self._disk.remove(copy)
        self._disk.make(copy, stat.S_IFREG | 0o600, (os.geteuid(), os.getegid()), data)

    def lines(self, unattended: bool) -> list[str]:
        """`unattended` says that a program ran between calls, when the user may have been at work too."""
        some = self._policy.some
        parts = []
        if self._restored:
            parts.append(f"put back {some(self._restored)}, which git or a harness would obey outside the jail")
        if self._links:
            parts.append(f"took away the link {some(self._links)}, which led where the jail cannot read")
        for config, keys in self._keys.items():
            parts.append(f"{some([config])} takes only keys that run nothing, so not {some(keys)}")
        if self._disk.kept:
            parts.append(f"what was written is kept in {', '.join(self._disk.kept)}")
        if parts and unattended:
            parts.append("a job was at work, so if the change was the user's, they can redo it once that has ended")
        if self._left:
            parts.append(f"a new repository brought {some(self._left)}, which a harness started there would obey")
        if self._failed:
            parts.append(f"could NOT set right {some(self._failed)}, which is obeyed outside; tell the user")
        return ["; ".join(parts)] if parts else []

    def _is_own(self, place: str) -> bool:
        """Whether `place` is a part of this project that is made again if it has gone."""
        found = self._policy.repository
        return beneath(self._policy.top, [place]) or bool(found and place in (found.git_directory, found.common))

    def _is_as_it_was(self, path: str, stamp: Stamp | None) -> bool:
        """Whether only its stamp has changed, which is then noted."""
        record = self._record
        if not stamp or path not in record.saved or record.saved[path][0] != stamp[0]:
            return False
        if record.leading(path) != record.leads.get(path, "") or resolve(above := os.path.dirname(path)) != above:
            return False
        if stat.S_ISLNK(stamp[0]):
            same = os.path.islink(path) and os.fsencode(os.readlink(path)) == record.contents(path)
        elif stat.S_ISREG(stamp[0]) and stamp[3] <= LARGEST:
            same = read_file(path, LARGEST) == record.contents(path)
        else:
            same = stamp == record.stamps[path]
        if same:
            record.confirm(path, stamp)
        return same

    def _may_stay(self, path: str, kind: str, top: str, stamp: Stamp | None) -> bool:
        policy = self._policy
        if kind == INSTRUCTION:
            return not stamp or not stat.S_ISLNK(stamp[0]) or guarded.may_lead_to(policy, path)
        if kind == POINTER:
            if not (target := self._record.leading(path)):  # then git takes it for no repository
                return not stamp or (stat.S_ISREG(stamp[0]) and not read_file(path, 7).startswith(b"gitdir"))
            return f"{target}config" in self._record.guarded and policy.covers(policy.granted, target[:-1])
        if path in self._record.saved or not stamp:
            return False
        if kind == COMMON:  # as `git worktree add` writes it
            return path.rsplit("/", 2)[0].endswith("/worktrees") and read_file(path) == b"../..\n"
        place = self._record.guarded[top][1]
        return path == f"{place}/hooks" and stat.S_ISDIR(stamp[0]) and stamp[0] & stat.S_IRWXU == stat.S_IRWXU

    def _put_back(self, path: str, kind: str) -> None:
        record, disk = self._record, self._disk
        mode, owner, _ = record.saved.get(path, (0, (0, 0), ""))
        real = resolve(path) or ""
        # Copying a repository inside the jail copies the link to git's private copy.
        is_file = os.path.isfile(real) and (
            real == path or os.path.dirname(real) == f"{os.path.dirname(path)}/{COPIES}"
        )
        if kind == CONFIG and is_file and (not mode or stat.S_ISREG(mode)):
            self.merge(path, record.contents(path) or b"", lambda: read_file(real, LARGEST))
            return
        named = self._links if kind == INSTRUCTION else self._restored
        if not beneath(path, named):
            named.append(path)
        if not mode:
            if os.path.lexists(path):
                disk.remove(path)
            return
        if not stat.S_ISDIR(mode):
            disk.remove(path)
        data = b"" if stat.S_ISDIR(mode) else record.contents(path)
        if data is None:
            record.accept(path, None)
            raise OSError(0, "no copy was kept")
        disk.make(path, mode, owner, data)
        record.unsure.add(path)
        record.changed = True
        if record.leading(path) != record.leads.get(path, ""):  # it is a link further on that has changed
            disk.remove(path)
            record.accept(path, None)

    def _write_config(self, config: str, data: bytes) -> None:
        record, disk = self._record, self._disk
        if not data and config not in record.saved:
            disk.remove(config)
            return
        above = os.stat(os.path.dirname(config))
        mode, owner, _ = record.saved.get(config, (stat.S_IFREG | 0o644, (above.st_uid, above.st_gid), ""))
        if os.path.islink(config) or read_file(config, LARGEST) != data or os.lstat(config).st_mode != mode:
            same_mode = os.path.lexists(config) and os.lstat(config).st_mode == mode
            if not (same_mode and disk.rewrite(config, record.stamps.get(config, (0, 0))[1], data)):
                disk.make(config, mode, owner, data)
        status = os.lstat(config)
        record.accept(config, (mode, status.st_ino, status.st_ctime_ns, len(data)), data)
