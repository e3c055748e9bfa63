"""`ls`, `cat`, `find` and `grep`. BENCH_TREE names the tree to search; it should hold 50,000 files or more."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

TREE_FILES = 50_000
LINES = "".join(f"{number:06} a line of a log, as long as most lines are\n" for number in range(4000)).encode()


def rows(bench: Bench) -> Iterator[Row]:
    source = Path(shutil.__file__).read_text().splitlines(keepends=True)
    (bench.cwd / "source.py").write_text("".join(source[:350]))
    cat: dict[str, object] = {"path": "source.py"}
    yield bench.over_python("`ls`, paint off", bench.call("ls", {}), 2.0)
    yield bench.over_python("`cat`, paint off", bench.call("cat", cat), 2.0)
    yield bench.over_python("`cat` of 350 lines of Python, painted", bench.call("cat", cat, paint=True), 8.0)
    yield from _huge_file(bench)
    yield from _searches(bench)


def _huge_file(bench: Bench) -> Iterator[Row]:
    """Its middle is a hole, which takes no disk but would take as long to read as text does."""
    (bench.cwd / "small").write_bytes(b"".join(LINES.splitlines(keepends=True)[:100]))
    with (bench.cwd / "huge").open("wb") as file:
        file.write(LINES)
        file.seek(1 << 30)
        file.write(LINES)
    small, first, last = medians(
        bench.call("cat", {"path": "small"}),
        bench.call("cat", {"path": "huge", "limit": 100}),
        bench.call("cat", {"path": "huge", "offset": -100}),
    )
    yield Row("`cat` of the first 100 lines of 1 GB", first / small, "x a small file", 2.0)
    yield Row("`cat` of the last 100 lines of 1 GB", last / small, "x a small file", 2.0)


def _searches(bench: Bench) -> Iterator[Row]:
    if not (program := shutil.which("rg")):
        print("find and grep are not measured: ripgrep is not installed", file=sys.stderr)
        return
    ripgrep = [program, "--hidden", "--glob=!.git", "--no-messages"]
    for tree in [os.environ["BENCH_TREE"]] if os.environ.get("BENCH_TREE") else ["/usr/share", "/usr", "/opt"]:
        tree = os.path.abspath(tree)
        size = subprocess.run([*ripgrep, "--files", tree], stdout=subprocess.PIPE).stdout.count(b"\n")
        if size >= TREE_FILES:
            break
    else:
        print(f"find and grep are not measured: set BENCH_TREE to a tree of {TREE_FILES:,} files", file=sys.stderr)
        return

    searches = {
        "find": ({"glob": "*.h"}, ["--files", "--glob=*.h"]),
        "grep": ({"pattern": r"FIXME\(\w+\)"}, ["--line-number", r"FIXME\(\w+\)"]),
    }
    for tool, (args, argv) in searches.items():
        request: dict[str, object] = {"path": tree, **args}
        ours, theirs, start_up = medians(
            bench.call(tool, request),
            lambda argv=argv: subprocess.run([*ripgrep, *argv, tree], stdout=subprocess.PIPE),
            bench.call("ls", {}),
            runs=11,
        )
        what = f"`{tool}` over {size:,} files"
        yield Row(f"{what}, less one call's start-up", (ours - start_up) / theirs, "x ripgrep", 1.2)
        if tool == "find":  # it never uses ripgrep
            continue
        start = time.perf_counter()
        cut_short = " (cut short by its deadline)" * (b"(timed out after" in bench.call(tool, request, PATH="")())
        yield Row(f"{what}, built-in search{cut_short}", (time.perf_counter() - start - start_up) / theirs, "x ripgrep")
