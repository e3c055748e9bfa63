"""A command that the person has let out of the jail. They saw only its text, so only that decides what it does."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from casper_core.call import Call
from casper_core.process import environment
from casper_jail import guard
from casper_jail.paths import beneath, resolve
from casper_jail.policy import Policy
from casper_shell.state import ShellState


@contextmanager
def unjailed(call: Call, policy: Policy, cwd: str) -> Iterator[ShellState]:
    """The state of a shell with no jail, in which nothing that a jailed command wrote runs unasked."""
    outside = Call(call.cwd, call.settings.unjailed(), call.caller, call.manifest)
    outside.notes, outside.gaps, outside.progress = call.notes, call.gaps, call.progress
    call.explained = True

    def is_safe(path: str) -> bool:
        real = path.startswith("/") and resolve(path, policy.untrusted)
        return bool(real) and not beneath(str(real), policy.untrusted)

    env = environment.unattended(outside)
    for name in ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "BASH_ENV", "ENV"):
        if name in env and (kept := ":".join(filter(is_safe, env.pop(name).split(":")))):
            env[name] = kept
    env.setdefault("PATH", os.defpath)
    state = ShellState(outside, env, cwd, is_alone=True)
    if "/" in state.program and not is_safe(state.program):
        state.program = ""
    guard.check(policy)  # so that nothing which a job has planted is there to be run
    try:
        yield state
    finally:
        guard.adopt(policy)
