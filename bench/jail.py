"""What the jail adds to a call."""

import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians, timings

STANDARD = '{"reach":"allowed"}'
TARGETS: list[tuple[str, dict[str, object], float]] = [
    ("cat", {"path": "notes.txt"}, 0.6),
    ("shell", {"command": "true"}, 1),
]


def rows(bench: Bench) -> Iterator[Row]:
    (bench.cwd / "notes.txt").write_text("a line of notes\n" * 100)
    subprocess.run(["git", "init", "--quiet"], cwd=bench.cwd, env=bench.env, check=True)
    level = json.loads(bench.command([bench.exe, "jail", "--json"])())["result"][0]["level"]
    python = bench.command([sys.executable, "-c", "pass"])
    for tool, args, target in TARGETS:
        turns = zip(*timings(bench.call(tool, args, CASPER_JAIL=STANDARD), bench.call(tool, args), python), strict=True)
        added = statistics.median((jailed - plain) / start for jailed, plain, start in turns)
        yield Row(f"the standard jail ({level}) adds to `{tool}`", added, "x `python -c pass`", target)

    shutil.copytree(Path(__file__).parents[1] / "packages/casper-core/src", bench.cwd / "source")
    where: dict[str, object] = {"path": "source"}
    jailed, plain = medians(bench.call("outline", where, CASPER_JAIL=STANDARD), bench.call("outline", where), runs=15)
    yield Row("`outline` of a directory, in the standard jail", jailed / plain, "x unjailed", 1.3)

    for number in range(10_000):
        (folder := bench.cwd / f"packages/{number // 100}/{number % 100}").mkdir(parents=True)
        for name in range(10):
            (folder / str(name)).touch()
    alone = '{"paint":false,"undo_commands":false}'  # its passes would drown the jail's share
    for tool, args, target in TARGETS:
        calls = [bench.call(tool, args, CASPER_JAIL=jail, CASPER_CONFIGURE=alone) for jail in (STANDARD, "0")]
        turns = zip(*timings(*calls, python), strict=True)
        added = statistics.median((jailed - plain) / start for jailed, plain, start in turns)
        yield Row(f"the standard jail adds to `{tool}`, among 100,000 files", added, "x `python -c pass`", target)
