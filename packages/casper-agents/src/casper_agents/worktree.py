"""A git worktree for one agent. It exists while the agent runs; between runs the work is a commit on a branch."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.process.command import capture
from casper_core.process.environment import inherited
from casper_core.system import directories, storage
from casper_core.system.locking import Locked

if TYPE_CHECKING:
    from casper_core.call import Call

# Set beneath a git hook, for example. They would point every command in a worktree at the parent's files.
GIT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
GIT_SECONDS = 600
_MOST_NAMED = 5
_NO_IDENTITY = ("-c", "user.name=casper", "-c", "user.email=casper@localhost")
_OTHERWISE = "leave `isolation` out, or set it to none"


@dataclass
class Worktree:
    """`path` is a checkout of `branch`, which left the parent's `repository` at the commit `base`."""

    repository: str
    path: str
    branch: str
    base: str = ""

    @classmethod
    def plan(cls, call: Call, agent: str) -> Worktree:
        """The worktree that `agent` is to have, of the repository that the call is in."""
        try:
            repository = _git(call, call.cwd, "rev-parse", "--show-toplevel")
        except Failure as error:
            why = f"a worktree needs a git repository, and there is none at {call.cwd} ({error})"
            raise Failure(f"{why}; {_OTHERWISE}") from None
        if Path(_root()).is_relative_to(repository):
            raise Failure(f"worktrees go in {_root()}, which is inside {repository}; set XDG_STATE_HOME to elsewhere")
        return cls(repository, f"{_root()}/{agent}", f"agent-{agent}")

    def counterpart(self, path: str) -> str:
        """Where the parent's `path` is in the worktree."""
        return os.path.normpath(f"{self.path}/{os.path.relpath(os.path.realpath(path), self.repository)}")

    def instructions(self) -> str:
        return (
            f"You work in a git worktree of your own, {self.path}, which is a checkout of {self.repository}. "
            f"Take any path beneath {self.repository} to mean the same path in your worktree. "
            f"When you finish, your changes are committed to the branch {self.branch} for you. "
            "Files that git ignores are not in the worktree, and are not kept."
        )

    def create(self, call: Call) -> Iterator[str]:
        """Check out the branch, which starts at the parent's HEAD if it is new. Yields remarks for the parent."""
        if os.path.isdir(self.path):  # its last run could not commit
            return
        start = [self.branch]
        if not self._commit(call, f"refs/heads/{self.branch}"):
            self.base = self._commit(call, "HEAD")
            if not self.base:
                raise Failure(f"a worktree needs a commit, and {self.repository} has none; {_OTHERWISE}")
            start = ["-b", self.branch, self.base]
        try:
            with Locked(directories.make_private(_root())):  # git trips over a worktree that another git is adding
                _git(call, self.repository, "worktree", "add", "--no-checkout", self.path, *start)
            _git(call, self.path, "reset", "--hard", "--quiet")
        except Exception:
            if os.path.isdir(self.path):  # half a checkout must not pass for the agent's work
                self._remove(call, "--force")
            raise
        if left_out := _changed(call, self.repository):
            yield f"uncommitted work was left out of its worktree: {_named(left_out)}"

    def close(self, call: Call, message: str) -> Iterator[str]:
        """Commit what changed and remove the worktree, or keep it if that would lose work. Yields remarks."""
        try:
            if (tip := self._commit_all(call, message)) == self.base:
                yield "it changed nothing, so it has no branch"
            else:
                summary = _git(call, self.repository, "diff", "--shortstat", self.base, tip).strip()
                yield f"its work is on the branch {self.branch}, not merged: {summary or 'no file differs'}"
            ignored = _changed(call, self.path, "--ignored")
            self._remove(call)
            if ignored:
                yield f"files that git ignores were not kept: {_named(ignored)}"
        except (Failure, OSError) as error:
            yield f"its worktree is kept at {self.path}: {error}"

    def _commit_all(self, call: Call, message: str) -> str:
        """The branch's new tip. Plumbing, because the agent may have left any branch checked out, or half a merge."""

        def git(*words: str) -> str:
            return _git(call, self.path, *words)

        branch = f"refs/heads/{self.branch}"
        storage.remove(f"{git('rev-parse', '--absolute-git-dir')}/index.lock")  # of a git that was stopped with it
        git("add", "--all")
        tree = git("write-tree")
        tip, *others = git("merge-base", "--independent", "HEAD", self._commit(call, branch) or "HEAD").split()
        if others or tree != git("rev-parse", f"{tip}^{{tree}}"):
            commit = ["commit-tree", tree, "-m", message, *(word for each in (tip, *others) for word in ("-p", each))]
            try:
                tip = git(*commit)
            except Failure:
                tip = git(*_NO_IDENTITY, *commit)
        git("update-ref", branch, tip)
        git("symbolic-ref", "HEAD", branch)
        return tip

    def _remove(self, call: Call, *flags: str) -> None:
        """Without `--force`, git refuses if the worktree holds a repository, whose files no commit of ours has."""
        with Locked(_root()):
            _git(call, self.repository, "worktree", "remove", *flags, self.path)
        with contextlib.suppress(Failure):  # the branch has work on it
            _git(call, self.repository, "update-ref", "-d", f"refs/heads/{self.branch}", self.base)

    def _commit(self, call: Call, name: str) -> str:
        try:
            return _git(call, self.repository, "rev-parse", "--verify", "--quiet", name)
        except Failure:
            return ""


def of_agent(agent: str) -> str | None:
    """The path of an agent's worktree, if it has one now."""
    return path if os.path.isdir(path := f"{_root()}/{agent}") else None


def _root() -> str:
    return os.path.realpath(f"{directories.state()}/worktrees")


def _changed(call: Call, directory: str, *flags: str) -> list[str]:
    status = _git(call, directory, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", *flags)
    return [entry[3:] for entry in status.split("\0") if entry]


def _named(paths: list[str]) -> str:
    more = len(paths) - _MOST_NAMED
    return ", ".join(paths[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _git(call: Call, directory: str, *words: str) -> str:
    """What git prints. It runs no hook, and `status` leaves the parent's index as it is."""
    env = {name: value for name, value in inherited(call).items() if name not in GIT_VARIABLES}
    env["GIT_CEILING_DIRECTORIES"] = _root()  # or a worktree that lost its `.git` would find a repository above
    argv = ["git", "--no-optional-locks", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=", *words]
    done = capture(call, argv, env, directory, b"", GIT_SECONDS)
    if done["code"]:
        raise Failure(f"git: {done['err'].decode(errors='replace').strip()[-500:]}")
    return os.fsdecode(done["out"]).removesuffix("\n")
