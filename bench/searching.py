"""`find` and `grep`. BENCH_TREE names the tree to search; it should hold 50,000 files or more."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

TREE_FILES = 50_000
LARGE_BYTES = 200_000_000


def rows(bench: Bench) -> Iterator[Row]:
    if not (program := shutil.which("rg")):
        print("find and grep are not measured: ripgrep is not installed", file=sys.stderr)
        return
    ripgrep = [program, "--hidden", "--glob=!.git", "--no-messages"]
    yield from _large_file(bench, ripgrep)
    for tree in [os.environ["BENCH_TREE"]] if os.environ.get("BENCH_TREE") else ["/usr/share", "/usr", "/opt"]:
        tree = os.path.abspath(tree)
        size = subprocess.run([*ripgrep, "--files", tree], stdout=subprocess.PIPE).stdout.count(b"\n")
        if size >= TREE_FILES:
            break
    else:
        print(f"find and grep are not measured: set BENCH_TREE to a tree of {TREE_FILES:,} files", file=sys.stderr)
        return

    # Each with its target. The last has no plain text by which to pass over a file.
    over = f"over {size:,} files"
    yield _beside_ripgrep(bench, f"`find` {over}", "find", {"glob": "*.h"}, tree, [*ripgrep, "--files", "-g*.h"], 1.2)
    for kind, pattern, target in (
        ("", r"FIXME\(\w+\)", 1.4),
        (", finding nothing", "no_such_name_anywhere", 1.4),
        (", for classes alone", r"[xz]{9}\d", 2.5),
    ):
        yield _grep(bench, over + kind, pattern, tree, ripgrep, target)
    yield _grep(bench, f"{over}, with no ripgrep installed", r"FIXME\(\w+\)", tree, ripgrep, None, PATH="")


def _large_file(bench: Bench, ripgrep: list[str]) -> Iterator[Row]:
    """Python's own sources, over and over, and one more line near the end."""
    sources = b"".join(file.read_bytes() for file in sorted(Path(os.__file__).parent.glob("*.py")))
    with open(path := bench.cwd / "large.txt", "wb") as file:
        for _ in range(LARGE_BYTES // len(sources) + 1):
            file.write(sources)
        file.write(b"# FIXME(someone): the last line\n")
    for kind, pattern, target in (
        ("one match", r"FIXME\(\w+\)", 3),
        ("a match in each 30 lines", r"def \w+", 3),
        ("no match, and so a look for near misses", "no_such_name_anywhere", None),
    ):
        yield _grep(bench, f"of a 200 MB file, with {kind}", pattern, str(path), ripgrep, target)
    request = {"tool": "grep", "args": {"pattern": r"(?s)def \w+\(.*?\):", "multiline": True, "path": str(path)}}
    # Through a small process, since a child's peak starts at the size of whatever forked it.
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    reply, kilobytes = bench.command(
        [sys.executable, "-c", peak, bench.exe, "run"], json.dumps(request).encode()
    )().splitlines()
    assert b" matches in 1 file" in reply and b"timed out" not in reply
    yield Row("`grep` of a 200 MB file, with `multiline`", int(kilobytes) / 1024, "MB at peak", 60)
    path.unlink()


def _grep(
    bench: Bench, what: str, pattern: str, path: str, ripgrep: list[str], target: float | None, **env: str
) -> Row:
    argv = [*ripgrep, "--line-number", pattern]
    return _beside_ripgrep(bench, f"`grep` {what}", "grep", {"pattern": pattern}, path, argv, target, **env)


def _beside_ripgrep(
    bench: Bench,
    what: str,
    tool: str,
    args: dict[str, object],
    path: str,
    argv: list[str],
    target: float | None,
    **env: str,
) -> Row:
    ours, theirs, start_up = medians(
        bench.call(tool, {"path": path, **args}, **env),
        lambda: subprocess.run([*argv, path], stdout=subprocess.PIPE),
        bench.call("ls", {}),
        runs=7,
    )
    return Row(f"{what}, less one call's start-up", (ours - start_up) / theirs, "x ripgrep", target)
