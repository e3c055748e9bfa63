"""The scope of a search: the set of files that `find` or `grep` covers."""

from __future__ import annotations

import os

from casper_core.fs.locate import locate
from casper_core.search.ignore.rulereader import RuleReader
from casper_core.search.ignore.rules import Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call
    from casper_core.search.glob.matcher import Glob

    class Unreadable(TypedDict):
        unreadable: int  # how many paths
        problems: list[str]  # the first few, as `path: why`


_MOST_PROBLEMS_NAMED = 5


class Scope:
    """The files under `root` that `glob` matches, and `named`. All are paths relative to `root`."""

    def __init__(self, call: Call, path: str, glob: str, ignored: bool) -> None:
        self.glob: Glob | None = None
        self.named: str | None = None  # a file that the call spells out, which is taken even if it is ignored
        self.walks = True  # whether there is a directory to walk, besides `named`
        self.ignored_some = False
        self.entries_seen = 0
        self.reader = RuleReader(self.skip)
        self.problems: dict[str, str] = {}

        start = top = locate(call, path or ".")
        if not os.path.isdir(start):
            start, self.named = os.path.split(start)
            self.walks = False
        elif glob:
            top, start = self._narrow(call, start, os.path.expanduser(glob))
        self.root = os.path.join(os.path.realpath(start), "")
        self._prefix = _prefix(call.cwd, start, relative=not (path or glob).startswith(("/", "~")))
        self.rules = self._inherited(os.path.join(os.path.realpath(top), "")) if self.walks and not ignored else None

    def _narrow(self, call: Call, start: str, glob: str) -> tuple[str, str]:
        """The directory that is taken even if it is ignored, and the deepest that the glob allows starting at."""
        from casper_core.search.glob.matcher import Glob, split_fixed

        fixed, rest = split_fixed(glob)
        if fixed and not os.path.isdir(os.path.join(start, fixed)) and _is_within(call.absolute(fixed), start):
            start = call.cwd  # the glob repeats `path`, as in path=src glob=src/*.py
        whole = call.absolute(os.path.join(start, glob))
        call.require_readable(whole if os.path.lexists(whole) else os.path.join(start, fixed))

        if ".git" in (whole.removeprefix(start) if os.path.lexists(whole) else fixed).split("/"):
            call.note("(.git is never searched by a glob; give it as `path`)")
            self.walks = False
            return start, start
        if os.path.lexists(whole) and not os.path.isdir(whole):
            self.named = os.path.normpath(glob.removeprefix(fixed))
        elif os.path.isdir(whole) and "/" in glob:
            return whole, whole  # `src/lib` means all that is beneath it
        elif os.path.isdir(whole):
            rest = f"{{{glob},{glob}/}}"  # `src` means a file of that name, or all that is beneath such a directory

        self.glob = Glob(rest)
        deeper = os.path.join(start, fixed)
        self.walks = os.path.isdir(deeper)
        return start, deeper

    def _inherited(self, top: str) -> Rules | None:
        """The rules that reach the root. If they ignore a directory between `top` and it, there is nothing to walk."""
        directory = top if self.root.startswith(top) else self.root
        rules = Rules(self.reader).down_to(directory)
        for name in self.root.removeprefix(directory).split("/")[:-1]:
            if (beneath := rules.within(directory).kept(directory, [name], are_directories=True).get(name)) is None:
                self.walks, self.ignored_some = False, True
                return None
            rules, directory = beneath, f"{directory}{name}/"
        return rules

    def select(self, directory: str, names: list[str]) -> list[str]:
        """The names that the glob matches, but for `named`, which searches add themselves."""
        if self.named:
            names = [name for name in names if directory + name != self.named]
        if not (glob := self.glob):
            return names
        if endings := glob.endings:
            return [name for name in names if name.endswith(endings)]
        return [name for name in names if glob.matches(directory + name)]

    def shown(self, path: str) -> str:
        """`path` as the caller can use it."""
        return self._prefix + path

    def skip(self, path: str, error: object) -> None:
        """Record that `path` could not be read."""
        why = error.strerror if isinstance(error, OSError) and error.strerror else str(error).rpartition(": ")[2]
        shown = os.path.normpath(self.shown(os.path.relpath(os.path.join(self.root, path), self.root)))
        self.problems[shown] = why

    def report(self) -> Unreadable:
        named = sorted(self.problems.items())[:_MOST_PROBLEMS_NAMED]
        return {"unreadable": len(self.problems), "problems": [f"{path}: {why}" for path, why in named]}


def _is_within(path: str, directory: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(directory), ""))


def _prefix(cwd: str, start: str, relative: bool) -> str:
    """What goes before each path in a reply. It is relative to `cwd`, unless an absolute path led outside that."""
    if os.path.realpath(os.path.abspath(start)) != os.path.realpath(start):  # `..` after a link
        start = os.path.realpath(start)
    if _is_within(start, cwd):
        spelled = os.path.relpath(start, cwd)
    elif relative or _is_within(os.path.realpath(start), os.path.realpath(cwd)):
        spelled = os.path.relpath(os.path.realpath(start), os.path.realpath(cwd))
    else:
        spelled = os.path.abspath(start)
    return "" if spelled == "." else os.path.join(spelled, "")
