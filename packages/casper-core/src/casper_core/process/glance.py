"""Reading the project in a narrower jail than the call's, which takes half as long to enter.

Most reads need only the project, and the narrow jail opens nothing else but casper's own modules. Within the project
the two jails show the same. So that no answer differs, the fork gives up at its first look beyond, and the primitive
runs again in the call's own jail. That check only keeps answers right: it is the kernel that confines the fork.
"""

from __future__ import annotations

import os
import sys

from casper_core.process.confined import JailedFork, confined, unpack
from casper_core.process.looking import LOOKS, watch
from casper_jail import reading
from casper_jail.paths import beneath, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn, TypeVar

    from casper_core.call import Call
    from casper_core.process.confined import Job

    T = TypeVar("T")

_OURS = "casper_"
_readlink = os.readlink


def glance(call: Call, function: Callable[..., T], *args: object) -> T:
    """As `confined`, for a function that changes nothing, and so can be started again."""
    fork, call.reader = call.reader, None
    if fork and not (fork.policy is call.policy and fork.offer(call, function, args)):
        fork.end()
        fork = None
    if not (fork or call.fork or call.ask_parent):
        fork = reader(call, (function, args))
    outcome = None
    try:
        outcome = fork and fork.serve(call)
    finally:
        if outcome and call.keeps_fork:
            call.reader = fork
        elif fork:
            fork.reap()
    result: T = unpack(outcome) if outcome else confined(call, function, *args)
    return result


def reader(call: Call, first: Job | None = None) -> JailedFork | None:
    """A fork in the narrow jail, if all of the project is open to the call's own and that level will do."""
    if not (policy := call.policy) or policy.require == "full" or policy.only_reads:
        return None
    if not policy.may_write(top := policy.top if policy.work_tree else policy.root) or policy.withheld:
        return None
    named = [module.__path__[0] for name, module in sys.modules.items() if name.startswith(_OURS) and "." not in name]
    if not (enter := reading.plan([top, *filter(None, (resolve(path, policy.untrusted) for path in named))])):
        return None

    def start(prepare: Callable[[], object]) -> int:
        if not (pid := os.fork()):  # if it cannot enter, it exits with no outcome
            prepare()
            enter()
            _Bounds(top, named).keep()
        return pid

    return JailedFork(call, policy, first, start)


class _Bounds:
    """Ends this process when it looks at anything but the project at `top`, or casper's `packages`."""

    def __init__(self, top: str, packages: list[str]) -> None:
        self._top = top
        self._packages = packages
        self._checked: str | None = (
            None  # the directory of the last path, since a listing asks about each of its entries
        )
        self._resolving = False

    def keep(self) -> None:
        watch(self._look, [*LOOKS, (os.path, "realpath")])
        watch(_give_up, [(os, "fork"), (os, "posix_spawn")])
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object) -> None:
        if not (name.startswith(_OURS) and "." in name) and name not in sys.builtin_module_names:
            _give_up()

    def _look(self, name: str, function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if self._resolving or (args and isinstance(args[0], int)):
            return function(*args, **options)
        if not args or not (path := os.fsdecode(args[0])).startswith("/"):
            _give_up()
        if name == "realpath":
            return self._real(path)
        directory, _, last = path.rpartition("/")
        known = directory == self._checked and last != ".." and (name in ("lstat", "readlink") or not _is_link(path))
        if not (known or beneath(path, self._packages)):
            self._real(path)
            self._checked = directory if beneath(self._resolve(directory), [self._top]) else None
        try:
            return function(*args, **options)
        except PermissionError:
            _give_up()

    def _real(self, path: str) -> str:
        if not beneath(real := self._resolve(path), [self._top]):
            _give_up()
        return real

    def _resolve(self, path: str) -> str:
        """Nothing if the way leads through a link outside the project, which the other jail may hide."""
        self._resolving = True
        real = resolve(path, links=(links := list[str]()))
        self._resolving = False
        return real if real and all(beneath(link, [self._top]) for link in links) else ""


def _is_link(path: str) -> bool:
    try:
        return bool(_readlink(path))
    except OSError:
        return False


def _give_up(*_: object) -> NoReturn:
    os._exit(0)
