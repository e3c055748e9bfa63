"""Making a `write` path exist. Landlock can grant only what exists, and a grant may name a file yet to be made."""

from __future__ import annotations

import os

from casper_jail.entering import probe
from casper_jail.guarded import refusal
from casper_jail.paths import beneath, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy


def make_grant_for(policy: Policy, file: str) -> None:
    """If `file` is writable by a path that is missing, create that: as an empty file, or as a directory above it."""
    real = resolve(file, policy.untrusted) or ""
    # At the basic level, a directory that holds something withheld is granted only entry by entry.
    entry = real
    while entry.count("/") > 1 and not policy.is_wide(os.path.dirname(entry)):
        entry = os.path.dirname(entry)
    for granted in (*policy.writable, *([entry] if policy.withheld and policy.may_write(real) else [])):
        if (
            granted != policy.tmp
            and beneath(real, [granted])
            and not (os.path.lexists(granted) or refusal(policy, real))
        ):
            probe(policy)  # where there can be no jail, nothing is written
            os.makedirs(os.path.dirname(granted) if granted == real else granted, exist_ok=True)
            if granted == real:
                os.close(os.open(granted, os.O_CREAT | os.O_EXCL, 0o666))
