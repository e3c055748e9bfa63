"""What recording and undoing need of the jail. Each imports it only when there may be one."""

from __future__ import annotations

from casper_core.system import directories

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from casper_core.call import Call
    from casper_jail.policy import Policy

    T = TypeVar("T")


def inside(call: Call, function: Callable[..., T], *args: object, policy: Policy | None = None) -> T:
    """`function(call, *args)`, in `policy` or the call's jail if there is one."""
    if not (policy or call.policy):
        return function(call, *args)
    from casper_core.process.confined import confined

    return confined(call, function, *args, policy=policy)


def is_exposed(root: str) -> bool:
    """Whether a jailed program is running that can write in the project."""
    from casper_jail import leases
    from casper_jail.paths import beneath, resolve

    tops = leases.projects(resolve(directories.cache()) or directories.cache())
    return any(beneath(root, [top]) or beneath(top, [root]) for top in tops)
