"""Noticing that git has moved to a commit whose files the jail did not let it write.

`git switch` warns of such a file and succeeds. The file then looks edited, and the next `git commit -a` reverts it.
git is asked what each move changed, from inside the jail.
"""

from __future__ import annotations

import marshal
import os

from casper_jail import guarded, leases
from casper_jail.cpython import close_other_files, libc
from casper_jail.guard.record import directory_of
from casper_jail.paths import open_exact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

_CLOSE_ON_EXEC = 1
_SECONDS = 20
_MOST_ASKED = 500


class Checkouts:
    """Made before commands run, and asked for its `lines` afterwards."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._log = f"{policy.repository.git_directory}/logs/HEAD" if policy.repository else ""
        self._file = f"{directory_of(policy)}/checkouts"
        # The files that git could not write, and how much of its log had been read while a job ran.
        self._saved: tuple[list[str], int | None] = leases.load(self._file) or ([], None)
        self._stale: list[str] = self._saved[0]
        self._start = self._size() if self._saved[1] is None else self._saved[1]

    def lines(self, running: bool) -> list[str]:
        """`running` says that some program goes on, so that what it does is told later."""
        end = self._size()
        lines = self._examine(end) if end > self._start else []
        if (state := (self._stale, end if running else None)) != self._saved:
            with open(leases.create(draft := f"{self._file}.{os.getpid()}"), "wb") as file:
                file.write(marshal.dumps(state))
            os.rename(draft, self._file)
        return lines

    def _size(self) -> int:
        try:
            return os.lstat(self._log).st_size
        except OSError:
            return 0

    def _examine(self, end: int) -> list[str]:
        stale, reverted = set(self._stale), set()
        for is_commit, paths in self._changes(end):
            if is_commit:
                reverted |= stale & paths
                stale -= paths
            else:
                stale |= paths
        stale, reverted = self._unwritable(stale), self._unwritable(reverted)
        if stale:
            status = _run(self._policy, ["status", "--porcelain", "-z", "-uall", "--no-renames", "--", *sorted(stale)])
            stale &= {os.fsdecode(entry[3:]) for entry in status.split(b"\0")}
        lines = []
        if reverted:
            lines.append(
                f"this commit REVERTS {self._some(reverted)} to the copy that the jail kept git from replacing. "
                "Unless that is meant, `git reset HEAD~ -- PATH` and amend it"
            )
        if fresh := stale - set(self._stale):
            lines.append(
                f"git could not update {self._some(fresh)}, which this jail may not change. The old copy now looks "
                "like an edit, and `git commit -a` or `git add -A` would revert it: commit other paths by name, and "
                "have the user run `git restore` on it. To switch back, `git add` it first"
            )
        self._stale = sorted(stale)
        return lines

    def _changes(self, end: int) -> list[tuple[bool, set[str]]]:
        """For each move of HEAD in the log that matters: whether it was a commit, and the files that it changed."""
        try:
            with open(open_exact(self._log, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                file.seek(self._start)
                lines = file.read(min(end - self._start, 1 << 20)).splitlines()
        except OSError:
            return []
        pairs: list[bytes] = []
        commits = []
        for line in lines:
            old, new = (*line.split(b" "), b"")[:2]
            is_commit = line.partition(b"\t")[2].startswith(b"commit")
            if old != new and old.strip(b"0") and new.strip(b"0") and (pairs or self._stale or not is_commit):
                pairs.append(b"%s %s\n" % (new, old))
                commits.append(is_commit)
        if not pairs:
            return []
        # Each pair gives its first commit, and then two fields for each file, of which the first starts with a colon.
        printed = _run(self._policy, ["diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames"], b"".join(pairs))
        changed: list[set[str]] = []
        for field in (fields := iter(printed.split(b"\0")[:-1])):
            if not field.startswith(b":"):
                changed.append(set())
            elif changed and not field.startswith(b":160000"):  # git leaves a submodule as it is anyway
                changed[-1].add(os.fsdecode(next(fields, b"")))
            else:
                next(fields, b"")
        return list(zip(commits, changed, strict=False))

    def _unwritable(self, paths: set[str]) -> set[str]:
        policy = self._policy
        real = {f"{policy.top}/{path}": path for path in paths}
        frozen = guarded.refusals(policy, real)
        found = [path for each, path in real.items() if each in frozen or not policy.may_write(each)]
        return set(sorted(found)[:_MOST_ASKED])

    def _some(self, paths: set[str]) -> str:
        return self._policy.some([f"{self._policy.top}/{path}" for path in sorted(paths)])


def _run(policy: Policy, words: list[str], given: bytes = b"") -> bytes:
    """What git prints, at the top of the work tree and in a jail that cannot write it."""
    import signal

    from casper_jail.entering import Fork
    from casper_jail.variables import jailed_environment

    jail = policy.narrowed(read_only=True)
    env = jailed_environment(jail, dict(os.environ))
    files = [libc("memfd_create", b"git", _CLOSE_ON_EXEC) for _ in range(2)]  # which conda's `os` lacks
    with open(files[0], "w+b") as source, open(files[1], "w+b") as output:
        source.write(given)
        source.seek(0)
        if not (pid := Fork(jail, programs=True).start()):
            try:
                os.setsid()
                for number, fd in enumerate((source.fileno(), output.fileno(), os.open(os.devnull, os.O_WRONLY))):
                    os.dup2(fd, number)
                close_other_files()
                os.chdir(policy.top)
                signal.pthread_sigmask(signal.SIG_SETMASK, ())
                signal.alarm(_SECONDS)
                os.execvpe("git", ["git", "--literal-pathspecs", "--no-optional-locks", *words], env)
            finally:
                os._exit(127)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        os.killpg(pid, signal.SIGKILL)  # what it left, while the id is still its own
        os.waitpid(pid, 0)
        output.seek(0)
        return output.read(64 << 20)
