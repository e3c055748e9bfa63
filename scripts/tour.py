"""`make run`: the guide's commands and their results, in a scratch project. An argument names casper's directory."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

GUIDE = Path(__file__).resolve().parents[1] / "docs/guide.md"


def script() -> str:
    """The guide's first task as a script that prints each command before it runs it."""
    task = GUIDE.read_text().partition("## Hand it to a model")[0]
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", task, re.MULTILINE | re.DOTALL))
    commands = re.findall(r"(?:'[^']*'|[^'\n])+\n", lines)  # a quoted argument may span lines
    return "".join(f"printf '\\n$ %s' {shlex.quote(command)}\n{command}" for command in commands)


def run(programs: str, scratch: str) -> int:
    """Run the script on a pty, since casper prints for a person only on a terminal."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("CASPER_", "MAGI_"))}
    env |= {f"XDG_{kind}_HOME": f"{scratch}/{kind.lower()}" for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    env |= {"PATH": f"{programs}:{env['PATH']}"} | ({} if sys.stdout.isatty() else {"NO_COLOR": "1"})
    ours, theirs = os.openpty()
    with subprocess.Popen(
        ["sh", "-ec", script()], cwd=scratch, env=env, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs
    ) as shell:
        os.close(theirs)
        try:
            while data := os.read(ours, 4096):
                sys.stdout.buffer.write(data.replace(b"\r", b""))
                sys.stdout.buffer.flush()
        except OSError:  # how a pty ends
            pass
    return shell.returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="casper-tour-") as scratch:
        if status := run(sys.argv[1] if sys.argv[1:] else os.path.dirname(sys.executable), scratch):
            sys.exit(status)
    print("\nThat was docs/guide.md. Next: `make install`, then give your MCP client the command `casper mcp`.")
