"""What recording commands costs, beside a shadow git repository, on Django's tree."""

import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterator

from bench.changes import LINEAR, peak
from bench.measure import Bench, Row, django, medians

TRUE: dict[str, object] = {"command": "true"}
OFF = '{"paint":false,"undo_commands":false}'


def rows(bench: Bench) -> Iterator[Row]:
    for number in range(50):
        (bench.cwd / f"{number}.py").write_text(f"number = {number}\n")
    yield bench.over_python("`shell` of `true` in a project of 50 files", bench.call("shell", TRUE), 3)

    shutil.rmtree(bench.cwd)
    shutil.copytree(django(), bench.cwd, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    shadow = bench.root / "shadow"
    git = {"GIT_DIR": str(shadow), "GIT_WORK_TREE": str(bench.cwd)}
    snapshot = bench.command(["sh", "-c", "git add -A && git write-tree"], **git)

    def first_snapshot() -> float:
        shutil.rmtree(shadow, ignore_errors=True)
        bench.command(["git", "init", "-q"], **git)()
        return seconds(snapshot)

    first = min(first_call(bench) for _ in range(3))
    yield Row("first `shell` in Django", first / min(first_snapshot() for _ in range(2)), "x git's first snapshot", 0.5)

    for what, command in [("`true`", "true"), ("a command that changes a file", "date +%N >> AUTHORS")]:
        plain = bench.command(["sh", "-c", command])
        for jail, where in [("", ""), ("1", ", jailed")]:
            recorded = bench.call("shell", {"command": command}, CASPER_JAIL=jail)
            unrecorded = bench.command(
                [bench.exe, "run", "shell", f"command={command}"], CASPER_JAIL=jail, CASPER_CONFIGURE=OFF
            )
            # Not in turns, or each would have to catch up with the others' changes.
            [on], [off], [bare] = (medians(action, runs=15) for action in (recorded, unrecorded, plain))
            [shadowed] = medians(lambda: (snapshot(), plain(), snapshot()), runs=15)  # noqa: B023
            yield Row(f"recording {what} in Django{where}", (on - off) / (shadowed - bare), "x two git snapshots", 1)

    yield from growth(bench)


def growth(bench: Bench) -> Iterator[Row]:
    (bench.root / "ten").mkdir()
    both = bench, Bench(bench.root / "ten")
    for number in range(10):
        shutil.copytree(bench.cwd, both[1].cwd / str(number), symlinks=True, copy_function=os.link)
    changing: dict[str, object] = {"command": "date +%N >> new"}
    # In turns, so that a busy moment costs both alike.
    firsts = [[first_call(each) for each in both] for _ in range(3)]
    for what, (one, ten) in {
        "time of the first": [statistics.median(taken) for taken in zip(*firsts, strict=True)],
        "time of a later": medians(*(each.call("shell", changing) for each in both), runs=5),
        "memory of a later": [peak(each, ("shell", changing, False)) for each in both],
    }.items():
        yield Row(f"{what} `shell`, in ten Djangos", ten / one, "x that in one", LINEAR)


def first_call(bench: Bench) -> float:
    shutil.rmtree(bench.root / "home/.local", ignore_errors=True)
    return seconds(bench.call("shell", TRUE))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
