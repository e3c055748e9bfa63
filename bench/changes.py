"""What an edit costs on a small file, also after a long history, and how time and memory grow on large ones."""

import json
import random
import sys
from collections.abc import Callable, Iterator
from itertools import cycle

from bench.measure import Bench, Row, medians

# Run by a fresh, small Python, since a child's peak memory counts that of the process it was forked from.
PEAK = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
# Ten times the bytes, with room for caches that hold the smaller file alone.
LINEAR = 12

# A thousand changes a call, to a thousand files.
MANY = """casper.tool("many", { run = function(args)
  for n = 1, 1000 do casper.must(casper.fs.write("many/" .. n, tostring(args.turn), { guard = true })) end
  return ""
end })"""

Request = tuple[str, dict[str, object], bool]


def rows(bench: Bench) -> Iterator[Row]:
    fill(bench, "small", 10_000)
    cat = bench.call("cat", {"path": "small"})
    cat()  # so that each edit has a record of the guard's to bring up to date
    yield bench.over_python("edit of a small file, paint off", in_turn(bench, edits("small")), 2.5)
    yield bench.over_python("edit of a small file, painted", in_turn(bench, edits("small"), paint=True), None)
    yield bench.over_python("apply to a small file, paint off", in_turn(bench, patches("small")), None)

    make_history(bench)
    yield bench.over_python("cat after 10,000 changes, paint off", cat, 2.0)
    yield bench.over_python("edit after 10,000 changes, paint off", in_turn(bench, edits("small")), 2.5)
    yield bench.over_python("undo after 10,000 changes, paint off", bench.call("undo", {}), None)

    fill(bench, "5", 5_000_000)
    fill(bench, "50", 50_000_000)
    for what, requests in [("edit that hits", edits), ("edit that misses", misses), ("apply", patches)]:
        small, large = medians(in_turn(bench, requests("5")), in_turn(bench, requests("50")), runs=3)
        yield Row(f"{what}, time for 50 MB", large / small, "x that for 5 MB", LINEAR)
        small, large = (max(peak(bench, request) for request in requests(name)) for name in ("5", "50"))
        yield Row(f"{what}, memory for 50 MB", large / small, "x that for 5 MB", LINEAR)

    with open(bench.cwd / "huge", "wb") as file:
        file.truncate(1 << 34)
    yield bench.over_python("edit of a 16 GiB file, refused", in_turn(bench, misses("huge")), 2.5)

    chance = random.Random(1)
    for name in ("heads", "tails"):
        (bench.cwd / name).write_text("".join(chance.choices(["0\n", "1\n"], k=500_000)))
    [seconds] = medians(bench.call("patch", {"old": "heads", "new": "tails"}), runs=1)
    yield Row("patch of two files of 500,000 random bits", seconds, "s")


def fill(bench: Bench, name: str, size: int) -> None:
    lines = (f"    total_{n:07} = price({n:07}) * count + tax\n" for n in range(size // 49))
    (bench.cwd / name).write_text("".join(lines) + "state = on\n")


def make_history(bench: Bench) -> None:
    plugin = bench.root / "home/.config/casper/plugin/many.lua"
    plugin.parent.mkdir(parents=True, exist_ok=True)
    plugin.write_text(MANY)
    for turn in range(10):
        bench.call("many", {"turn": turn})()
    plugin.unlink()


def edits(name: str) -> list[Request]:
    """A change and its reverse, so that they can be repeated."""
    return [
        ("edit", {"path": name, "old": f"state = {old}", "new": f"state = {new}"}, False)
        for old, new in [("on", "off"), ("off", "on")]
    ]


def patches(name: str) -> list[Request]:
    return [
        ("apply", {"patch": f"--- {name}\n+++ {name}\n@@ -1 +1 @@\n-{args['old']}\n+{args['new']}\n"}, False)
        for _, args, _ in edits(name)
    ]


def misses(name: str) -> list[Request]:
    return [("edit", {"path": name, "old": "total_0012345 = price(0012345) * cuont\nreturn", "new": ""}, True)]


def in_turn(bench: Bench, requests: list[Request], paint: bool = False) -> Callable[[], bytes]:
    calls = cycle([bench.call(tool, args, paint=paint, fails=fails) for tool, args, fails in requests])
    return lambda: next(calls)()


def peak(bench: Bench, request: Request) -> int:
    tool, args, _ = request
    run = bench.command([sys.executable, "-c", PEAK, bench.exe, "run", tool], json.dumps(args).encode())
    return int(run().split()[-1])
