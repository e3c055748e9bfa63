"""`find` and `grep`. BENCH_TREE names the tree to search; it should hold 50,000 files or more."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

from bench.measure import Bench, Row, medians

TREE_FILES = 50_000


def rows(bench: Bench) -> Iterator[Row]:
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

    # Each with its target. The last has no plain text by which to pass over a file.
    searches: list[tuple[str, str, dict[str, object], float]] = [
        ("find", "", {"glob": "*.h"}, 1.2),
        ("grep", "", {"pattern": r"FIXME\(\w+\)"}, 1.5),
        ("grep", ", finding nothing", {"pattern": "no_such_name_anywhere"}, 1.5),
        ("grep", ", for classes alone", {"pattern": r"[xz]{9}\d"}, 1.5),
    ]
    for tool, kind, args, target in searches:
        request = {"path": tree, **args}
        argv = ["--files", f"--glob={args['glob']}"] if tool == "find" else ["--line-number", str(args["pattern"])]
        ours, theirs, start_up = medians(
            bench.call(tool, request),
            lambda argv=argv: subprocess.run([*ripgrep, *argv, tree], stdout=subprocess.PIPE),
            bench.call("ls", {}),
            runs=3 if kind else 11,
        )
        what = f"`{tool}` over {size:,} files{kind}"
        yield Row(f"{what}, less one call's start-up", (ours - start_up) / theirs, "x ripgrep", target)
        if tool == "grep" and not kind:
            start = time.perf_counter()
            reply = bench.call(tool, request, PATH="")()
            taken = time.perf_counter() - start - start_up
            cut_short = " (cut short by its deadline)" if b"(timed out after" in reply else ""
            yield Row(f"{what}, built-in search{cut_short}", taken / theirs, "x ripgrep")
