"""The jail of a read-only agent's shell, which takes away only writing. Pi runs this module around each command."""

from __future__ import annotations

import os
import sys

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.process.attached import run_attached
from casper_core.settings import Settings
from casper_core.system import jsontext
from casper_jail.entering import probe

_SETTINGS = Settings({"jail": {"read_only": True, "read": ["/"], "env": ["*"]}}, '{"reach":true}')


def flags(cwd: str) -> tuple[list[str], str]:
    """Pi's flags that confine its `bash`. Where this system has no jail, none, and a remark that says so."""
    try:
        if policy := Call(cwd, _SETTINGS).policy:
            probe(policy)
    except Failure as error:
        why = str(error).partition(". ")[0]  # its remedy is for someone who asked for the jail
        return [], f"it was only told to be read-only, and its shell could write: {why}"
    words = jsontext.dumps([sys.executable, "-P", "-m", __name__])
    return ["--extension", f"{os.path.dirname(__file__)}/readonly.js", f"--casper-read-only={words}"], ""


if __name__ == "__main__":
    try:
        status = run_attached(Call(os.getcwd(), _SETTINGS), sys.argv[1:])
    except Failure as error:
        sys.exit(f"casper: {error}")
    sys.exit(status if status >= 0 else 128 - status)
