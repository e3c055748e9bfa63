"""Who is calling, and the private directory that holds their state between calls."""

from __future__ import annotations

import os
import time

from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VARIABLE = "CASPER_SESSION"
WORK = "work"  # the folder of what outlives a call, with one folder for each kind
# A name has no process to watch, so it is idleness that ends its work and, much later, its state.
WORK_IDLE_SECONDS = 4 * 3600
STATE_IDLE_SECONDS = 7 * 24 * 3600


def process_status(pid: int) -> tuple[int, int] | None:
    """The parent and start time of a living process. A pid and its start time name one process for good."""
    try:
        fields = storage.read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    except OSError:
        return None
    # A leader that has exited shows as a zombie while its other threads run on.
    if len(fields) < 20 or (fields[0] in b"ZX" and int(fields[17]) <= 1):
        return None
    return int(fields[1]), int(fields[19])


class Caller:
    """A harness or a session. `key` is `p<pid>-<start time>` for a process, and `s<digest>` for a name."""

    def __init__(self, key: str) -> None:
        self.key = key
        self._pid, _, started = key[1:].partition("-")
        self._started = started.lstrip("0")  # none for a name, or for a parent in another pid namespace
        self._root = directories.runtime()
        self.path = f"{self._root}/{key}"

    @classmethod
    def current(cls) -> Caller:
        if not (name := os.environ.get(VARIABLE)):
            return cls.process(os.getppid())
        if not (caller := cls.named_process()):
            caller = cls("s" + storage.sha256(os.fsencode(name))[:32])
            caller.touch()
        return caller

    @classmethod
    def named_process(cls) -> Caller | None:
        """The process that `CASPER_SESSION=process:<pid>` makes the caller."""
        kind, _, pid = os.environ.get(VARIABLE, "").partition(":")
        return (
            cls.process(int(pid)) if kind == "process" and pid.isascii() and pid.isdigit() and len(pid) < 10 else None
        )

    @classmethod
    def process(cls, pid: int) -> Caller:
        status = process_status(pid)
        return cls(f"p{pid}-{status[1] if status else 0}")

    @classmethod
    def everyone(cls) -> list[Caller]:
        root = directories.runtime()
        keys = storage.names(root) if directories.is_private(root) else []
        return [cls(key) for key in keys if key[0] in "ps" and not key[1:].strip("0123456789abcdef-")]

    def touch(self) -> None:
        """Count now as activity."""
        try:
            os.utime(self.path, follow_symlinks=False)
        except OSError:
            pass

    def is_gone(self, idle_seconds: float = WORK_IDLE_SECONDS) -> bool:
        try:
            idle = time.time() - os.lstat(self.path).st_mtime
        except OSError:
            return True
        return self.has_exited() if self._started else idle > idle_seconds

    def has_exited(self) -> bool:
        if not self._started:
            return False
        status = process_status(int(self._pid))
        return status is None or str(status[1]) != self._started

    def directory(self, name: str = "") -> str:
        """The caller's directory, or one inside it, made on first use."""
        directories.make_private(self._root)
        if not directories.is_private(self.path):
            self.sweep_others()
            directories.make_private(self.path)
        return directories.make_private(f"{self.path}/{name}") if name else self.path

    def entries(self, name: str) -> list[str]:
        return storage.names(f"{self.path}/{name}") if directories.is_private(self._root) else []

    def recall(self, name: str) -> dict[str, Any]:
        return storage.read_map(f"{self.path}/{name}.json") if directories.is_private(self._root) else {}

    def keep(self, name: str, value: dict[str, Any]) -> None:
        storage.write_map(f"{self.directory()}/{name}.json", value)

    def work(self) -> list[str]:
        """The directory of each piece of work in the caller's ledger, of every kind."""
        folders = [f"{WORK}/{kind}" for kind in self.entries(WORK)]
        return [f"{self.path}/{folder}/{name}" for folder in folders for name in self.entries(folder)]

    def forget(self) -> None:
        """Remove the caller's state. `ledger.dismiss` ends its work first."""
        if directories.is_private(self._root):
            storage.remove(self.path)

    def sweep_others(self) -> list[Caller]:
        """Forget the callers that have gone. Return those of them that had work, which `ledger.dismiss` must end."""
        with_work = []
        for other in self.everyone():
            if other.key != self.key and other.is_gone(STATE_IDLE_SECONDS):
                if other.work():
                    with_work.append(other)
                else:
                    other.forget()
        return with_work


def slot(kind: str, subject: str) -> str:
    """A file name for state of one kind about any text."""
    return f"{kind}-{storage.sha256(os.fsencode(subject))[:32]}"
