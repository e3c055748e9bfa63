"""The private tmp of each project: where it is, making it, and removing those that are no longer used."""

from __future__ import annotations

import os

from casper_jail.cpython import sha256
from casper_jail.paths import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

IDLE_DAYS = 30


def usual_tmp(tmps: str, root: str) -> str:
    return f"{tmps}/project-{sha256(os.fsencode(root))[:16]}"


def make_tmp(policy: Policy) -> None:
    """Create the private tmp if it is missing, and count it as used."""
    if policy.fault:
        return
    try:
        os.utime(policy.tmp, follow_symlinks=False)
    except OSError:
        try:
            if resolve(policy.tmp) == policy.tmp:
                os.makedirs(policy.tmp, 0o700, exist_ok=True)
        except OSError as error:
            raise policy.error(
                f"cannot create the jail's tmp, {policy.tmp}: {error.strerror}. "
                "Point XDG_CACHE_HOME, or the jail's `tmp`, at a writable directory"
            ) from None
        _remove_idle(policy.tmps)


def _remove_idle(tmps: str) -> None:
    """Remove only those that `usual_tmp` named: whoever chose another looks after it."""
    import time

    for name in os.listdir(tmps) if os.access(tmps, os.R_OK) else ():
        try:
            idle = time.time() - os.lstat(f"{tmps}/{name}").st_mtime
        except OSError:
            continue
        if name.startswith("project-") and idle > IDLE_DAYS * 86_400:
            import shutil

            shutil.rmtree(f"{tmps}/{name}", ignore_errors=True)  # which follows no link, even one swapped in meanwhile
