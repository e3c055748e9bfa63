"""`casper.exec`: one program, without a shell."""

from __future__ import annotations

import os

from casper_core.cut import Ends
from casper_core.errors import Failure
from casper_core.process import environment
from casper_core.process.command import Command, follow
from casper_core.process.holder import launch
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

KEPT_BYTES = 8 << 20  # of each end of each stream


def execute(
    call: Call,
    program: str,
    args: list[object] | None = None,
    *,
    stdin: bytes = b"",
    cwd: str = "",
    env: dict[str, object] | None = None,
    timeout: float = 120,
) -> dict[str, object]:
    call.outside_jail(f"start {program}")
    call.may_wait(timeout)
    argv = [program, *map(word, args or ())]
    variables = with_changes(environment.inherited(), env)
    directory = call.absolute(cwd)
    out, err = Ends(KEPT_BYTES, call), Ends(KEPT_BYTES, call)
    (out_pipe, out_end), (err_pipe, err_end) = os.pipe(), os.pipe()
    files = [storage.nameless(stdin), out_end, err_end]
    try:
        with launch(lambda holder: Command(holder, argv, variables, directory, files), files) as holder:
            try:
                outcome = follow(holder, {out_pipe: out.add, err_pipe: err.add}, timeout)
            finally:
                holder.dismiss()
    finally:
        for fd in (*files, out_pipe, err_pipe):
            os.close(fd)
    if outcome["why"] == "timeout":
        err.add(f"{chr(10) if err.total else ''}{program} timed out after {timeout:g} s".encode())
    status = outcome.get("status")
    return {
        "out": out.finish(),
        "err": err.finish(),
        "code": -1 if outcome["why"] or status is None else max(status, -1),
    }


def with_changes(env: dict[str, str], changes: dict[str, object] | None) -> dict[str, str]:
    """`env` with a plugin's variables laid over it; `false` removes one."""
    merged = {**env, **(changes or {})}
    return {word(name): word(value) for name, value in merged.items() if value is not False}


def word(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int, float)) or "\0" in str(value):
        raise Failure("a program's arguments and variables must be text or numbers, with no NUL character")
    return str(value)
