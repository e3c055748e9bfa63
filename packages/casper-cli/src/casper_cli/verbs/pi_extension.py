"""`casper pi-extension`: the path of a file that loads the extension and makes it run this very casper."""

import json
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from casper_cli.door import Door
from casper_core.errors import Refusal
from casper_core.system import directories, jsontext, storage
from casper_core.tools import arguments

EXTENSION = Path(__file__).resolve().parents[1] / "pi/casper.js"
_LOADER = """\
// Written by `casper pi-extension`, to tie the extension to the casper that it belongs to.
import casper from {extension};

export default (pi) => casper(pi, {installation});
"""


def main(door: Door) -> list[dict[str, Any]]:
    if not door.words:
        scripts = _scripts()
        door.print(f"{EXTENSION if _finds(scripts) else _write_loader(scripts)}\n")
        door.exit()
    if door.words != ["spell"]:
        raise Refusal('pi-extension takes no arguments; use it as: pi -e "$(casper pi-extension)"')
    # The extension's own question, not a public one: see pi/spelling.js.
    asked: Any = jsontext.loads(b"".join(door.chunks()))
    return [arguments.check(asked["parameters"], asked["args"])]


def for_agents() -> dict[str, Any]:
    """The extension that gives a sub-agent its tools, and how it is to run this very casper."""
    installation = {"scripts": str(_scripts()), "python": sys.executable}
    return {"extension": str(EXTENSION.with_name("agents-child.js")), "installation": installation}


def _scripts() -> Path:
    """The directory of this casper's executables."""
    launcher = Path(sys.argv[0]).resolve()
    return Path(sysconfig.get_path("scripts")) if launcher.name == "__main__.py" else launcher.parent


def _finds(scripts: Path) -> bool:
    """Whether the extension's own guess (pi/programs.js) is right. A `#!` line cannot hold a path with a space."""
    return os.path.normpath(EXTENSION.parent / "../../../../../bin") == str(scripts) and " " not in sys.executable


def _write_loader(scripts: Path) -> Path:
    installation = {"scripts": str(scripts), "python": sys.executable}
    source = _LOADER.format(extension=json.dumps(str(EXTENSION)), installation=json.dumps(installation)).encode()
    loader = Path(directories.data(), "pi", storage.sha256(os.fsencode(scripts))[:12], EXTENSION.name).absolute()
    try:
        loader.parent.mkdir(parents=True, exist_ok=True)
        storage.replace(str(loader), source)
    except OSError as error:
        print(f"casper: cannot write {loader}: {error.strerror}; Pi will look for casper on PATH", file=sys.stderr)
        return EXTENSION
    return loader
