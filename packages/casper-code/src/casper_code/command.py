"""`casper-outline`: outlines in a terminal, with no casper."""

import argparse
import codecs
import os
import signal
import subprocess
import sys
from pathlib import Path, PurePath

from casper_code.languages import has_outline
from casper_code.lookup import Search
from casper_code.outline import outline
from casper_code.overview import choose, overview

_FILE_MB = 10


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
    try:
        said = _directory(args) if os.path.isdir(args.path) else _file(args)
    except OSError as error:
        sys.exit(f"casper-outline: {error}")
    sys.stdout.buffer.write(f"{said}\n".encode(errors="surrogateescape"))


def _file(args: argparse.Namespace) -> str:
    text = _read(args.path)
    if args.name:
        return _search(args, {args.path: text})
    said, why = outline(args.path, text, args.bytes)
    return said or sys.exit(f"casper-outline: {why}")


def _directory(args: argparse.Namespace) -> str:
    paths = [path for path in _files(args.path) if not args.glob or PurePath(path).match(args.glob.removeprefix("**/"))]
    texts = {}
    for path in filter(has_outline, paths) if args.name else choose(paths, args.bytes):
        try:
            texts[path] = _read(path)
        except OSError as error:
            print(f"casper-outline: {error}", file=sys.stderr)
    return _search(args, texts) if args.name else overview(paths, texts, args.bytes)


def _search(args: argparse.Namespace, texts: dict[str, str]) -> str:
    search = Search(args.name, args.bytes)
    search.add(texts)
    return search.report()


def _files(directory: str) -> list[str]:
    """In a repository, the files that git does not ignore. Elsewhere, or in an ignored directory, all of them."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=directory, capture_output=True).stdout
    except FileNotFoundError:
        listed = b""
    paths = [Path(directory, os.fsdecode(name)) for name in listed.split(b"\0") if name]
    return sorted({str(path) for path in paths or Path(directory).rglob("*") if os.path.isfile(path)})


def _read(path: str) -> str:
    if os.stat(path).st_size > _FILE_MB << 20:
        raise OSError(f"{path} is over {_FILE_MB} MB, too large to parse")
    if not os.path.isfile(path):
        raise OSError(f"{path} is not a regular file")
    data = Path(path).read_bytes()
    return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8", "replace")
