"""What one jail allows."""

from __future__ import annotations

import os

from casper_jail import repository
from casper_jail.errors import JailError
from casper_jail.paths import beneath, home, outermost, resolve
from casper_jail.tmp import usual_tmp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal, Self

    Path = str | os.PathLike[str]

_MOST_NAMED = 6
_REACHES = (False, "allowed", True)  # the narrowest first


class Policy:
    """One jail, for the project at `cwd`. README.md describes each argument.

    With a `fault`, which is why this jail cannot be had, nothing starts and nothing is writable. A program that embeds
    the jail may override what stands in the class: how it fails, and which files are the program's own.
    """

    error: type[Exception] = JailError
    unjail = ""  # how the user does without the jail
    only_reads = False  # its file tools need not see git's configuration as it is, to record or restore it
    unmet = ""  # why this machine cannot hold it, once a file tool has had to do with reading alone
    recorded: tuple[str, ...] = (
        "tmp",
        "read",
        "env",
        "reach",
        "allow",
        "read_only",
        "work_tree",
        "guard",
        "require",
        "fault",
    )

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
        work_tree: bool = False,
        guard: bool = True,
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
        self.read_only, self.work_tree, self.guard, self.require = read_only, work_tree, guard, require
        self.home = resolve(home()) or "/"
        self.closed = [resolve(path) or path for path in self.own_directories()]
        self.records = resolve(store := self.store()) or store
        self.tmps = f"{self.records}/tmp"  # holds each jail's private tmp

        tmp = _absolute(tmp) if tmp else usual_tmp(self.tmps, self.root)
        # `untrusted` is what a command of this project may have written, even if this jail is read-only.
        others = [real for path in write if (real := resolve(path)) and self._can_grant(real)]
        others += filter(None, [resolve(tmp)])
        if self.root != cwd and (planted := self._planted_links(cwd, others)):
            self.root = cwd
            others += map(os.path.dirname, planted)
            fault = fault or f"{cwd} leads through a link in a writable place. If that is meant, start at its real path"
        self.repository = found = None if fault else repository.find(self.root, others, self.records)
        self.top = found.top if found else self.root
        git = [found.common] if found and found.common and self._can_grant(found.common) else []
        self.untrusted = [self.top, *others, *git]
        self.tmp = resolve(tmp, self.untrusted) or tmp
        self.shown = [self.top, *(found.borrowed if found else ())]  # readable, if it is not writable

        real_paths = {path: resolve(path, self.untrusted) or "" for path in write}
        self.dropped = [path for path, real in real_paths.items() if not (real and self._can_grant(real))]
        self.opened = [real for path, real in real_paths.items() if path not in self.dropped]
        granted = [self.top if work_tree else self.root, *git, *self.opened]
        self.withheld = sorted({path for path in (self.home, *self.closed) if beneath(path, granted)})
        self.granted = self._widest(granted)
        self.fault = fault or self._too_wide()
        self.writable = [] if self.fault else self._widest([self.tmp, *([] if read_only else self.granted)])

    def store(self) -> str:
        """The directory for what the jail keeps between runs."""
        return (os.environ.get("XDG_CACHE_HOME") or f"{home()}/.cache") + "/casper-jail"

    def own_directories(self) -> list[str]:
        """What no grant opens."""
        return [self.store()]

    def own_code(self) -> list[str]:
        """What the program outside runs. It is readable, and where it would be writable it is frozen."""
        return []

    def own_obeyed(self) -> list[str]:
        """More paths that the program outside would obey, whether or not they exist. They are guarded."""
        return []

    def own_workplaces(self) -> list[str]:
        """Directories in `own_directories` that hold projects. A jail can be rooted in one of those."""
        return []

    def own_kept(self) -> str:
        """Where what a command wrote in a guarded file is kept."""
        return f"{self.store()}/kept"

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
        write = sorted({*self.granted, *self.opened})
        return {name: getattr(self, name) for name in self.recorded} | {"cwd": self.root, "write": write}

    def changed(self, **fields: Any) -> Self:
        """This policy, with other values for some arguments."""
        own = {name: getattr(self, name) for name in ("cwd", "write", *self.recorded)}
        return type(self)(**own | fields)

    def narrowed(self, cwd: Path | None = None, *, read_only: bool = False, read: Sequence[Path] = ()) -> Self:
        """A jail that reads what this one can, and `read`. With a `cwd` it writes only there and in a new tmp."""
        fields: dict[str, Any] = {"read_only": self.read_only or read_only, "read": [*self.read, *read]}
        if cwd is not None:
            fields |= {"cwd": cwd, "write": [], "work_tree": False, "tmp": ""}
            fields["read"] += [path for path in (*self.granted, *self.shown) if not beneath(self.home, [path])]
        return self.changed(**fields)

    def may_write(self, path: str) -> bool:
        """Whether the real path `path` is in a writable place."""
        return self.covers(self.writable, path)

    def covers(self, tops: Sequence[str], path: str) -> bool:
        """Whether `path` is beneath one of `tops`, with nothing that is withheld between the two."""
        if self.withheld and (closed := [each for each in self.withheld if beneath(path, [each])]):
            tops = [top for top in tops if beneath(top, closed[-1:])]
        return beneath(path, tops)

    def exposed_code(self) -> list[str]:
        """What the program outside would run, and a jailed command could change. A link and its target each can be."""
        paths = set()
        for name in outermost(self.own_code()):
            paths.add(name)
            if (real := resolve(name)) != name:
                directory, last = os.path.split(name)
                paths |= {os.path.join(resolve(directory) or directory, last), real or name}
        return sorted(filter(self.may_write, paths))

    def is_wide(self, path: str) -> bool:
        """Whether `path` holds something that is withheld."""
        return any(beneath(closed, [path]) for closed in self.withheld)

    def short(self, path: str) -> str:
        """`path` as a message spells it."""
        return path.removeprefix(self.root + "/")

    def some(self, paths: Sequence[str]) -> str:
        """The first few of `paths`, for a line of a message. A command may have chosen their names."""
        names = [self.short(path)[:200] for path in dict.fromkeys(paths)]
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        return "".join(each if each.isprintable() else "?" for each in ", ".join(names[:_MOST_NAMED])) + more

    def above_root(self) -> list[str]:
        """The granted directories that hold the root, the nearest first."""
        found, path = [], self.root
        while path != "/" and self.covers(self.granted, path := os.path.dirname(path)):
            found.append(path)
        return found

    def within(self, other: Policy) -> bool:
        """Whether this allows nothing that `other` does not. One private tmp is as good as another."""
        return (
            not (self.fault or other.fault)
            and all(other.may_write(path) or beneath(path, [self.tmps]) for path in self.writable)
            and all(other.may_read(path) for path in (*self.granted, *self.shown, *self.read))
            and (set(self.env) <= set(other.env) or "*" in other.env)
            and _REACHES.index(self.reach) <= _REACHES.index(other.reach)
            and (self.reach != "allowed" or other.reach is True or set(self.allow) <= set(other.allow))
            and (self.guard or self.read_only or not other.guard)
            and (self.require == "full" or other.require != "full")
        )

    def may_read(self, path: str) -> bool:
        """Whether the real path `path` is in the project or a grant. The system's directories are not counted."""
        return self.covers(self.granted, path) or beneath(path, self.shown + self.read)

    def _can_grant(self, path: str) -> bool:
        """Whether some of it is safe to write. One that only holds home or `closed` is given without them."""
        return path not in ("/", self.home) and not self._is_closed(path)

    def _is_closed(self, path: str) -> bool:
        if not beneath(path, self.closed):
            return False
        return not beneath(os.path.dirname(path), [resolve(place) or place for place in self.own_workplaces()])

    def _widest(self, paths: list[str]) -> list[str]:
        if not self.withheld:
            return outermost(paths)
        return sorted({path for path in paths if not self.covers([top for top in paths if top != path], path)})

    def _planted_links(self, cwd: str, writable: list[str]) -> list[str]:
        """The links on the way to `cwd` that a command may have put there."""
        from casper_jail import leases

        links: list[str] = []
        resolve(cwd, links=links)
        return [link for link in links if beneath(link, writable) or not leases.is_users_own(self.records, link)]

    def _too_wide(self) -> str:
        """Why the root or the tmp would undo the jail, if they would."""
        for path in (*([] if self.read_only else [self.root]), self.tmp):
            held = next((closed for closed in (self.home, *self.closed) if beneath(closed, [path])), None)
            if not held and self._is_closed(path) and not beneath(os.path.dirname(path), [self.tmps]):
                held = "casper's own files"
            if held:
                remedy = "Work in a project's own directory" if path == self.root else "Name a narrower path"
                return f"the jail cannot make {path} writable, because it holds {held}. {remedy}"
        return ""


def _absolute(path: Path) -> str:
    return os.fspath(path) if os.path.isabs(path) else os.path.abspath(path)
