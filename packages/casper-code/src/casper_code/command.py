"""`casper-outline`: outlines in a terminal, with no casper. It runs the `outline` tool's own Lua."""

import argparse
import os
import signal
import sys
from pathlib import Path

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.tools.distribution import Distribution
from casper_core.tools.layers import File
from casper_core.tools.registry import Registry


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="casper-outline",
        description="List a file's definitions, map a directory, or find where a name is defined.",
    )
    parser.add_argument("path", nargs="?", default=".", help="a file or a directory (default: .)")
    parser.add_argument("--name", help="find where this is defined, such as save or Model.save")
    parser.add_argument("--glob", help="only the files whose paths end like this, such as '*.py' or 'db/*.py'")
    parser.add_argument("--bytes", type=int, default=50_000, help="the most to print (default: %(default)s)")
    args = parser.parse_args()
    if args.bytes < 1000:
        parser.error("--bytes must be at least 1000")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `head`
    path = Path(args.path).absolute()
    glob = args.glob and os.path.join("**", args.glob)
    ignored = not any((directory / ".git").exists() for directory in (path, *path.parents))

    packages = Distribution("", ["casper_files", "casper_code"])
    call = Call(os.getcwd())
    call.manifest = packages
    lua = Registry([*map(File, packages.declarations)], packages.primitives, call).interpreter
    try:
        describe = lua.compile(b"return casper.code.describe(...)", parser.prog)
        said = lua.run(describe, {"path": args.path, "glob": glob, "ignored": ignored}, args.name, args.bytes)
    except Failure as error:
        sys.exit(f"casper-outline: {error}")
    sys.stdout.buffer.write(said + b"\n")
