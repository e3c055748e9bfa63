"""What the jail adds to a call."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator

from bench.measure import Bench, Row, timings

CALLS: dict[str, dict[str, object]] = {"shell": {"command": "true"}, "cat": {"path": "notes.txt"}}


def rows(bench: Bench) -> Iterator[Row]:
    (bench.cwd / "notes.txt").write_text("a line of notes\n" * 100)
    subprocess.run(["git", "init", "--quiet"], cwd=bench.cwd, env=bench.env, check=True)
    level = json.loads(bench.command([bench.exe, "jail", "--json"])())["result"][0]["level"]
    python = bench.command([sys.executable, "-c", "pass"])
    for tool, args in CALLS.items():
        turns = zip(*timings(bench.call(tool, args, CASPER_JAIL="1"), bench.call(tool, args), python), strict=True)
        added = statistics.median((jailed - plain) / start for jailed, plain, start in turns)
        yield Row(f"the jail ({level}) adds to `{tool}`", added, "x `python -c pass`", 0.6)
