"""What a frame of each game costs, from the tick that goes in to the JSON that comes out."""

import json
import resource
import statistics
from collections.abc import Iterator

from bench.measure import Bench, Row

COLS = 120
TICKS = 1500


def rows(bench: Bench) -> Iterator[Row]:
    for game, height in (("dino", 8), ("birdy", 16)):
        # A surface that is only opened costs the same start-up, which is no part of a frame.
        taken = statistics.median(_cpu(bench, game, height, TICKS) - _cpu(bench, game, height, 0) for _ in range(3))
        yield Row(f"a frame of `{game}` at {COLS} columns", taken / TICKS * 1000, "ms of CPU", at_most=2)


def _cpu(bench: Bench, game: str, height: int, ticks: int) -> float:
    frames: list[dict[str, object]] = [{"event": "open", "rows": height, "cols": COLS, "args": {"seed": 1}}]
    for tick in range(ticks):
        # Often enough to keep playing, and to start again after a crash. These frames are counted against the ticks.
        frames += [{"event": "key", "key": "space"}] * (tick % 36 == 0) + [{"event": "tick"}]
    play = bench.command([bench.exe, "surface", game], "".join(json.dumps(frame) + "\n" for frame in frames).encode())

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    draws = play()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if draws.count(b"score ") != len(frames):
        raise RuntimeError(f"{game} did not draw every frame: {draws[-500:]!r}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
