"""What one jail allows: the harness's profile in CASPER_JAIL, widened by the `jail` setting."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system import directories, jsontext, storage
from casper_jail.paths import beneath, first_line, outermost, own_directories, private_tmps, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from casper_core.caller import Caller
    from casper_core.settings import Settings

_RECORDED = ("cwd", "tmp", "write", "read", "env", "reach", "read_only", "require", "load", "output", "fault")
_FORMS = 'It takes 1, or {"write":[PATH],"reach":true,"tmp":PATH} with any of those keys'


class Policy:
    """One jail. `output` is the caller's saved output, and `load` the setting of that name.

    With a `fault`, which is why this jail cannot be had, nothing starts and nothing is writable.
    """

    def __init__(
        self,
        cwd: str,
        tmp: str = "",
        write: Sequence[str] = (),
        read: Sequence[str] = (),
        env: Sequence[str] = (),
        reach: bool = False,
        read_only: bool = False,
        require: str = "basic",
        load: str = "",
        output: str = "",
        fault: str = "",
    ) -> None:
        self.cwd = cwd
        self.root = resolve(cwd) or cwd
        self.write, self.read, self.env = list(write), list(read), list(env)
        self.reach, self.read_only, self.require = reach, read_only, require
        self.load, self.output = load, output
        self.home = resolve(directories.home()) or "/"
        self.closed = own_directories()

        tmp = tmp or f"{private_tmps()}/project-{storage.sha256(os.fsencode(self.root))[:16]}"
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

    @classmethod
    def asked_for(cls, settings: Settings, cwd: str, caller: Caller) -> Policy:
        """The policy of a call with these settings."""
        given: dict[str, Any] = settings.jail | {"load": settings.load, "output": f"{caller.path}/output"}
        try:
            profile = parse_profile(settings.profile)
        except ValueError as error:
            return cls(cwd, **given, fault=f"CASPER_JAIL {error}. {_FORMS}")
        write = [os.path.normpath(os.path.join(cwd, os.path.expanduser(path))) for path in profile.get("write", ())]
        given["write"] = write + given.get("write", [])
        given["reach"] = profile.get("reach") or given.get("reach", False)
        return cls(cwd, directories.absolute(profile["tmp"]) if "tmp" in profile else "", **given)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Policy:
        """The policy that was recorded. It has a fault if one of its paths has become a link since."""
        fields = {name: record[name] for name in _RECORDED if name in record}
        if moved := [path for path in (fields["cwd"], *fields["write"]) if resolve(path) != path]:
            fields["fault"] = f"{moved[0]} has become a link since this jail was recorded"
        return cls(**fields)

    def record(self) -> dict[str, Any]:
        """This policy as plain data, with real paths."""
        return {name: getattr(self, name) for name in _RECORDED} | {"cwd": self.root, "write": self.granted}

    def may_write(self, path: str) -> bool:
        """Whether the real path `path` is in a writable place."""
        return beneath(path, self.writable)

    def above_root(self) -> list[str]:
        """The granted directories that hold the root, the nearest first."""
        found, path = [], self.root
        while path != "/" and beneath(path := os.path.dirname(path), self.granted):
            found.append(path)
        return found

    def within(self, other: Policy) -> bool:
        """Whether this allows nothing that `other` does not. One private tmp is as good as another."""
        tmps = resolve(private_tmps()) or ""
        return (
            not (self.fault or other.fault)
            and all(other.may_write(path) or beneath(path, [tmps]) for path in self.writable)
            and all(beneath(path, other.granted + other.read) for path in self.granted + self.read)
            and (set(self.env) <= set(other.env) or "*" in other.env)
            and (other.reach or not self.reach)
            and (self.require == "full" or other.require != "full")
        )

    def make_tmp(self) -> None:
        """Create the private tmp if it is missing, and count it as used."""
        if self.fault:
            return
        try:
            os.utime(self.tmp, follow_symlinks=False)
        except OSError:
            from casper_jail.sweeping import remove_idle_tmps

            remove_idle_tmps()
            try:
                if resolve(self.tmp) == self.tmp:
                    os.makedirs(self.tmp, 0o700, exist_ok=True)
            except OSError as error:
                raise Failure(
                    f"cannot create the jail's tmp, {self.tmp}: {error.strerror}. "
                    "Point XDG_CACHE_HOME, or `tmp` in CASPER_JAIL, at a writable directory"
                ) from None

    def _too_wide(self) -> str:
        """Why the writable paths would undo the jail, if they would."""
        tmps = resolve(private_tmps()) or ""
        for path in (*([] if self.read_only else self.granted), self.tmp):
            held = next((closed for closed in (self.home, *self.closed) if beneath(closed, [path])), None)
            if not held and beneath(path, self.closed) and not beneath(os.path.dirname(path), [tmps]):
                held = "casper's own files"
            if held:
                remedy = "Work in a project's own directory" if path == self.root else "Name a narrower path"
                return f"the jail cannot make {path} writable, because it holds {held}. {remedy}"
        return ""


def parse_profile(text: str) -> dict[str, Any]:
    """The keys of a profile. A ValueError completes "CASPER_JAIL …"."""
    if text == "1":
        return {}
    try:
        profile = jsontext.loads(text)
    except ValueError:
        profile = None
    if not isinstance(profile, dict):
        raise ValueError(f"is `{text[:80]}`, which is not a profile")
    for key, value in profile.items():
        if key == "write":
            sound = isinstance(value, list) and all(map(_is_path, value))
        elif key == "reach":
            sound = isinstance(value, bool)
        elif key == "tmp":
            sound = _is_path(value)
        else:
            raise ValueError(f"has the unknown key `{key[:80]}`")
        if not sound:
            raise ValueError(f"has the wrong kind of value for `{key}`")
    return profile


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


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
