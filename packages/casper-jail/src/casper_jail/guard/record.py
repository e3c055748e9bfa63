"""What is kept for one project: its guarded files as the user left them. Holding a `Record` excludes other calls."""

from __future__ import annotations

import marshal
import os
import stat
import time

from casper_jail import gitlogins, leases
from casper_jail.guard.folders import Folders
from casper_jail.guarded import FIXED, INSTRUCTION, POINTER
from casper_jail.paths import read_file, resolve
from casper_jail.repository import target_of
from casper_jail.tmp import remove_idle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_jail.guarded import Guarded, Stamp
    from casper_jail.policy import Policy

LARGEST = 64 << 20  # a larger file is noticed and kept aside, but cannot be put back
_FORMAT = 1


def directory_of(policy: Policy) -> str:
    return f"{policy.records}/guard/projects/{leases.key(policy.top)}"


class Record:
    """- `guarded` and `stamps` are as in the module `guarded`. An `unsure` stamp was too fresh to trust.
    - `saved` has each path's mode, owner, and the name of its contents' copy or a link's target.
    - `leads` has the real path that each pointer and instruction file led to.
    - `spans` are the times when programs ran, since the far directories were last swept.
    - `made` are the git directories that a jailed command made, and `clones` the work trees that one is making.
    - `remotes` are the local paths that a repository may push to.
    - `activity` has the fingerprint of each lease's processes, from just before the last comparison.
    - `copies` has, for each configuration that git edits a copy of, what that copy started as.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy, self.directory = policy, directory_of(policy)
        self._lock = leases.create(f"{self.directory}/lock")
        leases.lock(self._lock)
        os.utime(self.directory)  # so that it does not count as idle
        self._loaded = read_file(f"{self.directory}/record", 1 << 30)
        self._unused: list[str] = []
        try:
            fields: dict[str, Any] = marshal.loads(self._loaded)[_FORMAT]
        except (EOFError, ValueError, TypeError, KeyError):
            fields = {}
        self.is_new = not fields
        if self.is_new:
            remove_idle(os.path.dirname(self.directory))
        self.changed = self.is_new
        self.guarded: Guarded = fields.get("guarded", {})
        self.stamps: dict[str, Stamp] = fields.get("stamps", {})
        self.unsure: set[str] = fields.get("unsure", set())
        self.saved: dict[str, tuple[int, tuple[int, int], str]] = fields.get("saved", {})
        self.leads: dict[str, str] = fields.get("leads", {})
        self.spans: list[tuple[int, int]] = fields.get("spans", [])
        self.made: set[str] = fields.get("made", set())
        self.clones: set[str] = fields.get("clones", set())
        self.remotes: set[str] = fields.get("remotes", set())
        self.activity: dict[str, str] = fields.get("activity", {})
        self.copies: dict[str, bytes] = fields.get("copies", {})
        self.folders = Folders(policy.top, fields.get("folders"))

    def __enter__(self) -> Record:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if not error and (self.changed or self.folders.changed):
                self._save()
        finally:
            os.close(self._lock)

    def copy_of(self, config: str) -> str:
        """The private copy that git edits in its place."""
        return f"{self.directory}/git/{leases.key(os.path.dirname(config))}/{os.path.basename(config)}"

    def far_folders(self) -> dict[str, int]:
        return leases.load(f"{self.directory}/far") or {}

    def contents(self, path: str) -> bytes | None:
        """What the file held, or where the link led. None if that was not kept."""
        mode, _, name = self.saved.get(path, (0, None, ""))
        if stat.S_ISLNK(mode):
            return os.fsencode(name)
        if not name:
            return None
        try:
            with open(f"{self.directory}/contents/{name}", "rb") as file:
                return file.read()
        except OSError:
            return None

    def shown(self, config: str) -> bytes:
        """What the private copy of `config` should hold."""
        return gitlogins.shown(self._policy, config, self.contents(config) or b"")

    def accept(self, path: str, stamp: Stamp | None, data: bytes | None = None) -> None:
        """Record `path` as it is on disk, or as holding `data`. Without a `stamp` it is absent."""
        self.changed = True
        mode, _, name = self.saved.pop(path, (0, None, ""))
        self._unused += [name] if stat.S_ISREG(mode) and name else []
        self.stamps.pop(path, None)
        self.unsure.discard(path)
        self.leads.pop(path, None)
        if not stamp:
            return
        try:
            status = os.lstat(path)
            name = os.readlink(path) if stat.S_ISLNK(stamp[0]) else ""
        except OSError:
            return
        if stat.S_ISREG(stamp[0]) and stamp[3] <= LARGEST:
            name = os.urandom(8).hex()
            with open(leases.create(f"{self.directory}/contents/{name}"), "wb") as file:
                file.write(read_file(path, LARGEST) if data is None else data)
        self.saved[path] = stamp[0], (status.st_uid, status.st_gid), name
        self.confirm(path, stamp, sure=data is None)
        if leads := self.leading(path):
            self.leads[path] = leads

    def confirm(self, path: str, stamp: Stamp, sure: bool = True) -> None:
        """Note that `path` was as it should be while it had `stamp`."""
        self.changed = True
        self.stamps[path] = stamp
        (self.unsure.discard if sure and stamp[2] < time.time_ns() - leases.TICK else self.unsure.add)(path)

    def leading(self, path: str) -> str:
        """Where `path` leads now, if it is a pointer or a link among the instructions."""
        kind = self.guarded.get(path, (FIXED,))[0]
        if kind == POINTER:
            return (target := target_of(path)) + ("/" if os.path.isdir(target) else "")
        return (resolve(path) or "/") if kind == INSTRUCTION and os.path.islink(path) else ""

    def _save(self) -> None:
        names = (
            "guarded",
            "stamps",
            "unsure",
            "saved",
            "leads",
            "spans",
            "made",
            "clones",
            "remotes",
            "activity",
            "copies",
        )
        fields = {name: getattr(self, name) for name in names} | {"folders": self.folders.saved()}
        for name, value in (("far", self.folders.far), ("record", {_FORMAT: fields})):
            if value is not None:
                with open(f"{self.directory}/draft", "wb") as file:
                    file.write(marshal.dumps(value))
                os.rename(f"{self.directory}/draft", f"{self.directory}/{name}")
        for name in self._unused:
            try:
                os.unlink(f"{self.directory}/contents/{name}")
            except FileNotFoundError:
                pass
