"""The jail of a read-only agent's shell, which takes away only writing. Pi runs this module around each command."""

from __future__ import annotations

import os
import sys

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.jail import CallPolicy
from casper_core.process.environment import inherited
from casper_core.system import jsontext
from casper_jail.command import run_or_refuse
from casper_jail.entering import probe


def _policy(cwd: str) -> CallPolicy:
    return CallPolicy(cwd, read_only=True, read=["/"], env=["*"], reach=True)


def flags(cwd: str) -> tuple[list[str], str]:
    """Pi's flags that confine its `bash`. Where this system has no jail, none, and a remark that says so."""
    try:
        probe(_policy(cwd))
    except Failure as error:
        why = str(error).partition(". ")[0]  # its remedy is for someone who asked for the jail
        return [], f"it was only told to be read-only, and its shell could write: {why}"
    words = jsontext.dumps([sys.executable, "-P", "-m", __name__])
    return ["--extension", f"{os.path.dirname(__file__)}/readonly.js", f"--casper-read-only={words}"], ""


if __name__ == "__main__":
    sys.exit(run_or_refuse(_policy(os.getcwd()), sys.argv[1:], inherited(Call(os.getcwd()))))
