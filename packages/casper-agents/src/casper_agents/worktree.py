"""A checkout for one agent. It exists while the agent runs; between runs the work is a commit on a branch.

It is a clone that borrows the parent's objects. A linked worktree would need to write the parent's repository, and so
could move its branch. Each method takes two calls: `parent` acts on the parent's files, and `own`, in the agent's jail,
on the checkout, where the agent may have planted a filter or a link. Only a bundle crosses between them.
"""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from casper_agents import KEPT_DAYS, leftovers
from casper_core.errors import Failure
from casper_core.jail import checkouts
from casper_core.process.command import capture
from casper_core.process.confined import confined
from casper_core.process.environment import inherited
from casper_core.system import directories, storage

if TYPE_CHECKING:
    from casper_core.call import Call

# Set beneath a git hook, for example. They would point every command in a worktree at the parent's files.
GIT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
GIT_SECONDS = 600
_MOST_NAMED = 5
_NO_IDENTITY = ("-c", "user.name=casper", "-c", "user.email=casper@localhost")
_GIT = "git --no-optional-locks -c core.hooksPath=/dev/null -c core.fsmonitor="
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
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
        place = checkouts(call.policy.top if call.policy else repository)
        if Path(place).is_relative_to(repository):
            raise Failure(f"worktrees go in {place}, which is inside {repository}; set XDG_STATE_HOME to elsewhere")
        return cls(repository, f"{place}/{agent}", f"agent-{agent}")

    def counterpart(self, path: str) -> str:
        """Where the parent's `path` is in the worktree."""
        return os.path.normpath(f"{self.path}/{os.path.relpath(os.path.realpath(path), self.repository)}")

    def instructions(self) -> str:
        return (
            f"You work in a git worktree of your own, {self.path}, which is a checkout of {self.repository}. "
            f"Take any path beneath {self.repository} to mean the same path in your worktree. "
            f"When you finish, your changes are committed to the branch {self.branch} for you. "
            f"Files that git ignores are not in the worktree. You may use those in {self.repository}, "
            "such as .venv and node_modules, but can change nothing there."
        )

    def create(self, parent: Call, own: Call, directory: str) -> Iterator[str]:
        """Check out the branch, which starts at the parent's HEAD if it is new. Yields remarks for the parent.

        `directory` is made too, since the parent may be in one that no commit has.
        """
        was_linked = self._unlink(parent)
        if os.path.lexists(f"{self.path}/.git"):  # its last run could not commit
            return
        # A line for each that exists, in one entry of the jail: each takes longer than git does.
        asked = ["rev-parse", "--git-common-dir"], ["rev-parse", "--revs-only", "HEAD", f"refs/heads/{self.branch}"]
        common, *commits = _gits(parent, self.repository, *asked).split("\n")
        if not commits:
            raise Failure(f"a worktree needs a commit, and {self.repository} has none; {_OTHERWISE}")
        common, start = os.path.join(self.repository, common), commits[-1]
        self.base = self.base if commits[1:] else start
        is_new = not os.listdir(directories.make_private(self.path))
        try:
            # Bare, because git clones into no directory that has files, and ignored output may be kept in this one.
            config = [f"include.path={common}/config", "remote.parent.fetch=+refs/heads/*:refs/remotes/parent/*"]
            clone = ["clone", "--quiet", "--shared", "--bare", "--origin=parent", *(f"--config={c}" for c in config)]
            _gits(
                own,
                self.path,
                [*clone, self.repository, ".git"],
                ["config", "core.bare", "false"],
                ["symbolic-ref", "HEAD", f"refs/heads/{self.branch}"],
                ["reset", "--quiet", "--mixed" if was_linked else "--hard", start],
            )
            confined(own, _furnish, self.path, common, directory)
        except Exception:
            # Half a checkout must not pass for the agent's work.
            confined(own, _remove, self.path if is_new else f"{self.path}/.git")
            with contextlib.suppress(OSError):
                os.rmdir(self.path)
            raise
        if left_out := _changed(parent, self.repository):
            yield f"uncommitted work was left out of its worktree: {_named(left_out)}"

    def close(self, parent: Call, own: Call, message: str) -> Iterator[str]:
        """Commit what changed and remove the checkout, or keep it if that would lose work. Yields remarks."""
        git = partial(_git, own, self.path)
        try:
            if (tip := self._commit_all(own, message)) == self.base:
                yield "it changed nothing, so it has no branch"
            else:
                bundle, branch = f"{self.path}/.git/work.bundle", f"refs/heads/{self.branch}"
                git("bundle", "create", "--quiet", bundle, f"{self.base}..{branch}")
                _git(parent, self.repository, *_FETCH, bundle, f"{branch}:{branch}")
                summary = _git(parent, self.repository, "diff", "--shortstat", self.base, branch, "--").strip()
                yield f"its work is on the branch {self.branch}, not merged: {summary or 'no file differs'}"
                if os.path.isdir(f"{self.path}/.git/lfs/objects"):
                    raise Failure(f"`git lfs fetch {self.path} {self.branch}` brings any new Git LFS files")
            if git("rev-list", "-1", "--all", "--not", tip, "--remotes", "--tags"):
                raise Failure("it has commits on another branch or in its stash")
            if kept := confined(own, leftovers.clear, self.path, _changed(own, self.path, "--ignored=matching")):
                yield f"files that git ignores are kept for {KEPT_DAYS} days in {self.path}: {_named(kept)}"
            with contextlib.suppress(OSError):
                os.rmdir(self.path)
        except (Failure, OSError) as error:
            yield f"its worktree is kept at {self.path}: {error}"

    def _unlink(self, parent: Call) -> bool:
        """The first release made linked worktrees, a level higher. If it kept this one, leave only its files."""
        if Path(self.path).parent.name != "worktrees" or not os.path.isfile(f"{self.path}/.git"):
            return False
        os.rename(self.path, aside := f"{self.path}.aside")
        try:
            _git(parent, self.repository, "worktree", "remove", self.path)
        finally:
            os.rename(aside, self.path)
        os.unlink(f"{self.path}/.git")
        return True

    def _commit_all(self, own: Call, message: str) -> str:
        """The branch's new tip. Plumbing, because the agent may have left any branch checked out, or half a merge."""
        git = partial(_git, own, self.path)
        branch = f"refs/heads/{self.branch}"
        confined(own, _remove, f"{self.path}/.git/index.lock")  # of a git that was stopped with it
        # With where the branch stood in the parent, so that it only moves forward there.
        listing = ["for-each-ref", "--format=%(objectname)", branch, f"refs/remotes/parent/{self.branch}"]
        tree, *heads = _gits(own, self.path, ["add", "--all"], ["write-tree"], listing).split()
        tip, *others = git("merge-base", "--independent", "HEAD", *heads, self.base).split()
        if others or tree != git("rev-parse", f"{tip}^{{tree}}"):
            commit = ["commit-tree", tree, "-m", message, *(word for each in (tip, *others) for word in ("-p", each))]
            try:
                tip = git(*commit)
            except Failure:
                tip = git(*_NO_IDENTITY, *commit)
        _gits(own, self.path, ["update-ref", branch, tip], ["symbolic-ref", "HEAD", branch])
        return tip


def _furnish(call: Call, path: str, common: str, directory: str) -> None:
    """What a clone lacks: the repository's own rules for ignoring and converting files, and the agent's directory."""
    os.makedirs(f"{path}/.git/info", exist_ok=True)
    for name in ("info/exclude", "info/attributes"):
        with contextlib.suppress(OSError):
            storage.replace(f"{path}/.git/{name}", storage.read(f"{common}/{name}"))
    os.makedirs(directory, exist_ok=True)


def _remove(call: Call, path: str) -> None:
    storage.remove(path)


def _changed(call: Call, directory: str, *flags: str) -> list[str]:
    status = _git(call, directory, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", *flags)
    return [entry[3:] for entry in status.split("\0") if entry]


def _named(paths: list[str]) -> str:
    more = len(paths) - _MOST_NAMED
    return ", ".join(paths[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _git(call: Call, directory: str, *words: str) -> str:
    return _gits(call, directory, words)


def _gits(call: Call, directory: str, *commands: Sequence[str]) -> str:
    """What git prints for each command in turn. It runs no hook, and `status` leaves the parent's index as it is."""
    env = {name: value for name, value in inherited(call).items() if name not in GIT_VARIABLES}
    # Or a worktree that lost its `.git` would find a repository above.
    env["GIT_CEILING_DIRECTORIES"] = os.path.realpath(directories.state())
    # The script holds only the numbers of the words, which are its arguments.
    numbers = itertools.count(1)
    lines = [" ".join([_GIT, *(f'"${{{next(numbers)}}}"' for _ in words)]) for words in commands]
    argv = ["/bin/sh", "-ec", "\n".join(lines), "sh", *itertools.chain(*commands)]
    done = capture(call, argv, env, directory, b"", GIT_SECONDS)
    if done["code"]:
        raise Failure(f"git: {done['err'].decode(errors='replace').strip()[-500:]}")
    return os.fsdecode(done["out"]).removesuffix("\n")
