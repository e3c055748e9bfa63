"""`make install`: casper in an environment of its own, its executables in PREFIX/bin, and tools.lua to edit.

With `--editable [EXTRAS]`, install the checkout into the environment that runs this script. With `--launcher`, only
mend that environment's launcher.
"""

import itertools
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
LONGEST_SHEBANG = 127


def install(prefix: Path) -> None:
    environment = prefix / "lib/casper"
    shipped_before = [file.read_bytes() for file in environment.glob("lib/*/site-packages/casper_cli/tools.lua")]
    if not (environment / "bin/python").exists():
        venv.create(environment, with_pip=True, symlinks=True, clear=True)
    pip_install(environment / "bin", str(REPOSITORY))
    (prefix / "bin").mkdir(exist_ok=True)
    for target in (environment / "bin").glob("casper*"):
        link = prefix / "bin" / target.name
        if link.resolve() != target.resolve():
            set_aside(link)
            link.symlink_to(target)
    print(f"installed {prefix / 'bin/casper'}")
    place_tools(shipped_before)
    if str(prefix / "bin") not in os.get_exec_path():
        print(f'add it to your PATH: export PATH={shlex.quote(str(prefix / "bin"))}:"$PATH"')


def pip_install(directory: Path, *what: str) -> None:
    """Install into the environment whose programs are in `directory`, and say what takes the time."""
    # Where lupa has no wheel, its build runs make, which must not inherit our PREFIX.
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKEOVERRIDES", "PREFIX")}
    pip = [str(directory / "python"), "-m", "pip", "install", "--quiet"]
    print(f"installing casper and its dependencies in {directory.parent}", flush=True)
    if subprocess.run([*pip, "--only-binary", "lupa", "lupa"], env=env, capture_output=True).returncode:
        print("found no lupa wheel for this Python: compiling it needs a C compiler, and takes minutes", flush=True)
    if subprocess.run([*pip, *what], env=env).returncode:
        sys.exit("pip could not install casper; nothing else was changed")
    mend_launcher(directory)


def mend_launcher(directory: Path) -> None:
    """pip writes the launcher's `#!` line unquoted, which the kernel cannot read if it is long or has a space."""
    python = str(directory / "python")
    if len(os.fsencode(python)) > LONGEST_SHEBANG - 2 or any(character.isspace() for character in python):
        (directory / "casper").write_text(f'#!/bin/sh\nexec {shlex.quote(python)} -P -m casper_cli "$@"\n')


def place_tools(shipped_before: list[bytes]) -> None:
    tools = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "casper/tools.lua"
    tools.parent.mkdir(parents=True, exist_ok=True)
    shipped = (REPOSITORY / "tools.lua").read_bytes()
    draft = tools.with_name("tools.lua.new")
    draft.write_bytes(shipped)
    if not tools.is_file() or tools.read_bytes() not in (shipped, *shipped_before):
        set_aside(tools)
    draft.replace(tools)
    print(f"installed {tools}")


def set_aside(path: Path) -> None:
    """Keep what is at `path` under a new name, without replacing an earlier backup."""
    if os.path.lexists(path):
        names = (path.with_name(f"{path.name}.bak{f'.{n}' if n else ''}") for n in itertools.count())
        backup = path.rename(next(name for name in names if not os.path.lexists(name)))
        print(f"kept your {path.name} as {backup}")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("casper needs Python 3.11 or later; name one with `make install PYTHON=python3.11`")
    if sys.argv[1] == "--launcher":
        mend_launcher(Path(sys.executable).parent)
    elif sys.argv[1] == "--editable":
        pip_install(Path(sys.executable).parent, "--editable", str(REPOSITORY) + "".join(sys.argv[2:]))
    else:
        install(Path(sys.argv[1]).expanduser().absolute())
