"""Which files a search covers. `find` and `grep` share it, and so do ripgrep and the built-in search."""

from __future__ import annotations

import os

from casper_core.fs.locate import locate
from casper_core.search.rules import Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.search.glob import Glob

_MOST_PROBLEMS_NAMED = 5


class Scope:
    """The files under `root` that `glob` matches, and `named`. All are paths relative to `root`."""

    def __init__(self, call: Call, path: str, glob: str, ignored: bool) -> None:
        self.glob: Glob | None = None
        self.named: str | None = None  # a file that the call spells out, which is taken even if it is ignored
        self.walks = True
        self.root_is_ignored = False
        self.problems: set[str] = set()

        start = locate(call, path or ".")
        if not os.path.isdir(start):
            start, self.named = os.path.split(start)
            self.walks = False
        elif glob:
            start = self._narrow(call, start, os.path.expanduser(glob), ignored)
        self.root = os.path.join(os.path.realpath(start), "")
        self.rules = None if ignored else Rules(self.root)
        self._prefix = _prefix(call.cwd, start, relative=not (path or glob).startswith(("/", "~")))

    def _narrow(self, call: Call, start: str, glob: str, ignored: bool) -> str:
        """Start as deep as the glob allows."""
        from casper_core.search.glob import Glob, split_fixed

        fixed, rest = split_fixed(glob)
        if fixed and not os.path.isdir(os.path.join(start, fixed)) and _is_within(call.absolute(fixed), start):
            start = call.cwd  # the glob repeats `path`
        whole = call.absolute(os.path.join(start, glob))
        call.readable(whole if os.path.lexists(whole) else os.path.join(start, fixed))

        if ".git" in (whole.removeprefix(start) if os.path.lexists(whole) else fixed).split("/"):
            call.note("(.git is never searched by a glob; give it as `path`)")
            self.walks = False
            return start
        if os.path.lexists(whole) and not os.path.isdir(whole):
            self.named = os.path.normpath(glob.removeprefix(fixed))
        elif os.path.isdir(whole) and "/" in glob:
            return whole
        elif os.path.isdir(whole):
            rest = f"{{{glob},{glob}/}}"

        self.glob = Glob(rest)
        deeper = os.path.join(start, fixed)
        if not os.path.isdir(deeper):
            self.walks = False
        elif fixed and not ignored and _is_within(deeper, start):
            self.root_is_ignored = not Rules(os.path.realpath(start)).keep(os.path.relpath(deeper, start))
            self.walks = not self.root_is_ignored
        return deeper

    def select(self, paths: list[str]) -> list[str]:
        """Those that the glob matches, but for `named`, which searches add themselves."""
        if self.named:
            paths = [path for path in paths if path != self.named]
        return list(filter(self.glob.matches, paths)) if self.glob else paths

    def shown(self, path: str) -> str:
        """`path` as the caller can use it."""
        return self._prefix + path

    def skip(self, path: str, error: object) -> None:
        """Record that `path` could not be read. Errors from ripgrep and rignore end in `: why (os error 13)`."""
        why = error.strerror if isinstance(error, OSError) and error.strerror else str(error).rpartition(": ")[2]
        shown = os.path.normpath(self.shown(os.path.relpath(os.path.join(self.root, path), self.root)))
        self.problems.add(f"{shown}: {why.partition(' (os error')[0]}")

    def report(self) -> dict[str, object]:
        return {"unreadable": len(self.problems), "problems": sorted(self.problems)[:_MOST_PROBLEMS_NAMED]}


def _is_within(path: str, directory: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(directory), ""))


def _prefix(cwd: str, start: str, relative: bool) -> str:
    """Paths are relative to `cwd`, except outside it when the call gave an absolute one."""
    if os.path.realpath(os.path.abspath(start)) != os.path.realpath(start):  # `..` after a link
        start = os.path.realpath(start)
    if _is_within(start, cwd):
        spelled = os.path.relpath(start, cwd)
    elif relative or _is_within(os.path.realpath(start), os.path.realpath(cwd)):
        spelled = os.path.relpath(os.path.realpath(start), os.path.realpath(cwd))
    else:
        spelled = os.path.abspath(start)
    return "" if spelled == "." else os.path.join(spelled, "")
