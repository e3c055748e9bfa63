"""What one jail allows."""

from __future__ import annotations

import os

from casper_jail.errors import JailError
from casper_jail.paths import beneath, first_line, home, outermost, resolve
from casper_jail.tmp import usual_tmp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal, Self

    Path = str | os.PathLike[str]

_REACHES = (False, "allowed", True)  # the narrowest first


class Policy:
    """One jail, for the project at `cwd`. README.md describes each argument.

    With a `fault`, which is why this jail cannot be had, nothing starts and nothing is writable. A program that embeds
    the jail may override what stands in the class: how it fails, and which files are the program's own.
    """

    error: type[Exception] = JailError
    unjail = ""  # how the user does without the jail
    recorded: tuple[str, ...] = ("tmp", "read", "env", "reach", "allow", "read_only", "require", "fault")

    def __init__(
        self,
        cwd: Path = ".",
        *,
        write: Sequence[Path] = (),
        read: Sequence[Path] = (),
        env: Sequence[str] = (),
        reach: bool | Literal["allowed"] = False,
        allow: Sequence[str] = (),
        read_only: bool = False,
        require: Literal["basic", "full"] = "basic",
        tmp: Path = "",
        fault: str = "",
    ) -> None:
        if any(isinstance(words, str) for words in (write, read, env, allow)):
            raise TypeError("`write`, `read`, `env` and `allow` each take a list")
        if reach not in _REACHES or require not in ("basic", "full"):
            raise ValueError('`reach` takes False, "allowed" or True, and `require` takes "basic" or "full"')
        self.cwd = cwd = _absolute(cwd)
        self.root = resolve(cwd) or cwd
        self.write = write = [_absolute(path) for path in write]
        self.read = [_absolute(path) for path in read]
        self.env, self.reach, self.allow = list(env), reach, list(allow)
        self.read_only, self.require = read_only, require
        self.home = resolve(home()) or "/"
        self.closed = [resolve(path) or path for path in self.own_directories()]
        self.tmps = f"{resolve(store := self.store()) or store}/tmp"  # holds each jail's private tmp

        tmp = _absolute(tmp) if tmp else usual_tmp(self.tmps, self.root)
        # `untrusted` is what a command of this project may have written, even if this jail is read-only.
        others = list(filter(None, map(resolve, (tmp, *write))))
        if self.root != cwd and not resolve(cwd, others):  # a command may have put that link in the root's place
            self.root = cwd
            fault = fault or f"{cwd} leads through a link in a writable place. If that is meant, start at its real path"
        self.untrusted = [self.root, *others]
        self.tmp = resolve(tmp, self.untrusted) or tmp
        self.git_directory = _linked_git_directory(self.root, self.untrusted)
        self.repository = self.git_directory.rpartition("/worktrees/")[0]
        self.untrusted += filter(None, [self.repository])
        resolved = (resolve(path, self.untrusted) for path in write)
        self.granted = outermost(filter(None, (self.root, self.repository, *resolved)))
        self.fault = fault or self._too_wide()
        self.writable = [] if self.fault else outermost([self.tmp, *([] if read_only else self.granted)])

    def store(self) -> str:
        """The directory for what the jail keeps between runs."""
        return (os.environ.get("XDG_CACHE_HOME") or f"{home()}/.cache") + "/casper-jail"

    def own_directories(self) -> list[str]:
        """What no grant opens."""
        return [self.store()]

    def own_code(self) -> list[str]:
        """What the program outside runs. It is readable, and where it would be writable it is frozen."""
        return []

    def own_readable(self) -> list[str]:
        """What is readable though it lies in one of `own_directories`."""
        return []

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The policy that was recorded. It has a fault if one of its paths has become a link since."""
        fields = {name: record[name] for name in ("cwd", "write", *cls.recorded) if name in record}
        if moved := [path for path in (fields["cwd"], *fields["write"]) if resolve(path) != path]:
            fields["fault"] = f"{moved[0]} has become a link since this jail was recorded"
        return cls(**fields)

    def record(self) -> dict[str, Any]:
        """This policy as plain data, with real paths."""
        return {name: getattr(self, name) for name in self.recorded} | {"cwd": self.root, "write": self.granted}

    def may_write(self, path: str) -> bool:
        """Whether the real path `path` is in a writable place."""
        return beneath(path, self.writable)

    def short(self, path: str) -> str:
        """`path` as a message spells it."""
        return path.removeprefix(self.root + "/")

    def above_root(self) -> list[str]:
        """The granted directories that hold the root, the nearest first."""
        found, path = [], self.root
        while path != "/" and beneath(path := os.path.dirname(path), self.granted):
            found.append(path)
        return found

    def within(self, other: Policy) -> bool:
        """Whether this allows nothing that `other` does not. One private tmp is as good as another."""
        return (
            not (self.fault or other.fault)
            and all(other.may_write(path) or beneath(path, [self.tmps]) for path in self.writable)
            and all(beneath(path, other.granted + other.read) for path in self.granted + self.read)
            and (set(self.env) <= set(other.env) or "*" in other.env)
            and _REACHES.index(self.reach) <= _REACHES.index(other.reach)
            and (self.reach != "allowed" or other.reach is True or set(self.allow) <= set(other.allow))
            and (self.require == "full" or other.require != "full")
        )

    def _too_wide(self) -> str:
        """Why the writable paths would undo the jail, if they would."""
        for path in (*([] if self.read_only else self.granted), self.tmp):
            held = next((closed for closed in (self.home, *self.closed) if beneath(closed, [path])), None)
            if not held and beneath(path, self.closed) and not beneath(os.path.dirname(path), [self.tmps]):
                held = "casper's own files"
            if held:
                remedy = "Work in a project's own directory" if path == self.root else "Name a narrower path"
                return f"the jail cannot make {path} writable, because it holds {held}. {remedy}"
        return ""


def _absolute(path: Path) -> str:
    return os.fspath(path) if os.path.isabs(path) else os.path.abspath(path)


def _linked_git_directory(root: str, untrusted: list[str]) -> str:
    """`REPOSITORY/worktrees/NAME` if `root` is a linked worktree, and otherwise nothing.

    A command can write the `.git` file, so it counts only if a file that no command can write points back to it.
    """
    label, _, named = first_line(f"{root}/.git").partition("gitdir: ")
    if label or not named:
        return ""
    directory = resolve(os.path.join(root, named), untrusted) or ""
    repository, worktrees, name = directory.rpartition("/worktrees/")
    if not worktrees or "/" in name or beneath(directory, untrusted) or not os.path.isdir(f"{repository}/objects"):
        return ""
    back = os.path.join(directory, first_line(f"{directory}/gitdir"))
    return directory if resolve(back, untrusted) == f"{root}/.git" else ""
