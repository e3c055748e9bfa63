"""The scope of a search: the set of files that `find` or `grep` covers."""

from __future__ import annotations

import os
from os.path import abspath

from casper_core.errors import Failure
from casper_files.read.locate import locate
from casper_files.search.ignore.rulereader import RuleReader
from casper_files.search.ignore.rules import Rules
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.search.glob.matcher import Glob

_MOST_PROBLEMS_NAMED = 5


class Scope:
    """The files under `root` that `glob` matches, and `named`. All are paths relative to `root`."""

    def __init__(self, call: Call, path: str, glob: str, ignored: bool) -> None:
        self.glob: Glob | None = None
        self.named: str | None = None  # a file that the call spells out, which is taken even if it is ignored
        self.walks = True  # whether there is a directory to walk, besides `named`
        self.ignored_some = False
        self.problems: dict[str, str] = {}
        self._real: dict[str, str] = {}

        path = "" if path == "." else path
        start = top = given = locate(call, path or ".")
        if not os.path.isdir(start):
            start, self.named = os.path.split(start)
            self.walks = False
        elif glob:
            top, start = self._narrow(call, start, os.path.expanduser(glob))
        self.root = os.path.join(os.path.realpath(start), "")
        if self.walks:
            self._require_readable(call, start)
        # Where links may lead. With `literal_paths`, the harness was asked about `path` and nothing else.
        allowed = [given] if call.settings.literal_paths else [given, start, call.cwd]
        self._reachable = tuple(os.path.join(os.path.realpath(directory), "") for directory in allowed)
        self._prefix = _prefix(call.cwd, start, relative=not (path or glob).startswith(("/", "~")))
        self.rules = self._inherited(os.path.join(os.path.realpath(top), "")) if self.walks and not ignored else None

    def _narrow(self, call: Call, start: str, glob: str) -> tuple[str, str]:
        """The directory that is taken even if it is ignored, and the deepest that the glob allows starting at."""
        from casper_files.search.glob.matcher import Glob, split_fixed

        given, (fixed, rest) = start, split_fixed(glob)
        inside = beneath(abspath(call.absolute(fixed)), [abspath(start)])
        if fixed and inside and not os.path.isdir(os.path.join(start, fixed)):
            start = call.cwd  # the glob repeats `path`, as in path=src glob=src/*.py
        whole = call.absolute(os.path.join(start, glob))
        if call.settings.literal_paths and os.path.lexists(whole):
            _require_inside(given, whole, "")
        elif call.settings.literal_paths:
            _require_inside(given, os.path.join(start, fixed), rest)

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
        if not self.walks and call.policy and not call.policy.may_read(real := os.path.realpath(deeper)):
            raise Failure(f"cannot read {real}: No such file or directory")  # which may be the jail's doing
        return start, deeper

    def _require_readable(self, call: Call, start: str) -> None:
        """Or a search that saw nothing would say that nothing matches."""
        try:
            os.close(os.open(self.root + ".", os.O_RDONLY | os.O_DIRECTORY))
        except OSError as error:
            raise Failure(
                f"cannot read {_prefix(call.cwd, start, False).rstrip('/') or '.'}: {error.strerror}"
            ) from None

    def _inherited(self, top: str) -> Rules | None:
        """The rules that reach the root. If they ignore a directory between `top` and it, there is nothing to walk."""
        directory = top if self.root.startswith(top) else self.root
        rules = Rules(RuleReader(self.skip)).down_to(directory)
        for name in self.root.removeprefix(directory).split("/")[:-1]:
            if (inner := rules.within(directory).kept(directory, [name], are_directories=True).get(name)) is None:
                self.walks, self.ignored_some = False, True
                return None
            rules, directory = inner, f"{directory}{name}/"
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

    def may_follow(self, link: str) -> bool:
        """Whether a link leads to a file that the call was allowed to read. One that leads outside is recorded."""
        absolute = self.root + link
        if not os.path.isfile(absolute):
            return False
        if link == self.named or self._target(absolute).startswith(self._reachable):
            return True
        self.skip(link, "it is a link that leads outside the search; give it as path")
        return False

    def _target(self, link: str) -> str:
        """As `realpath`, which is slow, but remembering directories: thousands of links may lead into a few."""
        target = os.readlink(link)
        directory, _, name = (target if target.startswith("/") else link[: link.rfind("/") + 1] + target).rpartition(
            "/"
        )
        if directory not in self._real:
            self._real[directory] = os.path.realpath(directory or "/").rstrip("/")
        target = f"{self._real[directory]}/{name}"
        return os.path.realpath(target) if os.path.islink(target) else target

    def shown(self, path: str) -> str:
        """`path` as the caller can use it."""
        return self._prefix + path

    def skip(self, path: str, error: object) -> None:
        """Record that `path` could not be read."""
        why = error.strerror if isinstance(error, OSError) and error.strerror else str(error).rpartition(": ")[2]
        shown = os.path.normpath(self.shown(os.path.relpath(os.path.join(self.root, path), self.root)))
        self.problems[shown] = why

    def first_problems(self) -> list[str]:
        return [f"{path}: {why}" for path, why in sorted(self.problems.items())[:_MOST_PROBLEMS_NAMED]]


def _require_inside(directory: str, start: str, rest: str) -> None:
    """Fail if a glob leaves `directory`. It begins by spelling out `start`, and goes on with `rest`."""
    if not beneath(real := os.path.realpath(start), [os.path.realpath(directory)]):
        instead = f"path={real} glob={rest}" if rest else f"path={real} and no glob"
        raise Failure(f"the glob leads outside `path`, which is all that the harness was asked about; send {instead}")


def _prefix(cwd: str, start: str, relative: bool) -> str:
    """What goes before each path in a reply. It is relative to `cwd`, unless an absolute path led outside that."""
    if os.path.realpath(abspath(start)) != os.path.realpath(start):  # `..` after a link
        start = os.path.realpath(start)
    if beneath(abspath(start), [abspath(cwd)]):
        spelled = os.path.relpath(start, cwd)
    elif relative or beneath(os.path.realpath(start), [os.path.realpath(cwd)]):
        spelled = os.path.relpath(os.path.realpath(start), os.path.realpath(cwd))
    else:
        spelled = abspath(start)
    return "" if spelled == "." else os.path.join(spelled, "")
