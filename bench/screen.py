"""casper-screen beside pyte, pexpect and tui-test.

The emulator's rows are CPU time for the same bytes in 64 KB chunks, at 80x24 with default settings. The streams are
random, and each run is a fresh process, so no cache is warm and nothing repeats. The other rows are whole programs,
started by each library in turn, with default settings unless they say otherwise. CPU time includes every child's.
"""

import asyncio
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

import pexpect
import pyte
from tui_test import TuiTest

from casper_screen import spawn

from .measure import Bench, Row

_SIZE = 384 * 1024
_RUNS = 7
_SPAWNS = 41
_GREETER = ["sh", "-c", 'read name; echo "hello $name"; read more']

_TIMER = """
import sys, time
if sys.argv[1] == "pyte":
    import pyte
    screen = pyte.Screen(80, 24)
    feed, lines = pyte.ByteStream(screen).feed, lambda: screen.display
else:
    from casper_screen import Terminal
    terminal = Terminal(24, 80)
    feed, lines = terminal.feed, terminal.lines
data = sys.stdin.buffer.read()
start = time.process_time()
for at in range(0, len(data), 65536):
    feed(data[at : at + 65536])
shown = lines()
print(time.process_time() - start, [line.rstrip() for line in shown])
"""


def _word(rng: random.Random, letters: str = "abcdefghijklmnopqrstuvwxyz_") -> str:
    return "".join(rng.choices(letters, k=rng.randint(2, 11)))


def _redraws(pen: Callable[[random.Random], str], word: Callable[[random.Random], str] = _word) -> Iterator[str]:
    """Every row is addressed, written a word at a time in changing colours, and erased to its end."""
    rng = random.Random(1)
    while True:
        for row in range(1, 25):
            words, room = "", rng.randint(30, 79)
            while len(text := word(rng) + " ") <= room:
                words, room = f"{words}\x1b[{pen(rng)}m{text}", room - len(text)
            yield f"\x1b[{row};1H{words}\x1b[m\x1b[K"


def _indexed(rng: random.Random) -> str:
    return f"{rng.choice(('', '0;', '1;'))}38;5;{rng.randrange(256)}"


def _true_colour(rng: random.Random) -> str:
    return "38;2;{};{};{}".format(*rng.randbytes(3))


def _boxes(rng: random.Random) -> str:
    return _word(rng, "─│┌┐⣿⣤⡇█▄é") if rng.random() < 0.5 else _word(rng)


def _listing() -> Iterator[str]:
    """Like `ls -l --color`, with every name coloured."""
    rng = random.Random(2)
    while True:
        when = f"Mar {rng.randint(1, 31):2} {rng.randrange(24):02}:{rng.randrange(60):02}"
        name = f"\x1b[01;{rng.randint(31, 36)}m{_word(rng)}.{_word(rng)}\x1b[0m"
        yield f"-rw-r--r-- 1 user user {rng.randrange(10**6):7} {when} {name}\r\n"


def _speed_up(what: str, stream: Iterator[str], at_least: float | None) -> Row:
    data = bytearray()
    while len(data) < _SIZE:
        data += next(stream).encode()
    seconds: dict[str, list[float]] = {"pyte": [], "ours": []}
    screens = set()
    for _ in range(_RUNS):
        for which, taken in seconds.items():
            timer = subprocess.run([sys.executable, "-c", _TIMER, which], input=data, capture_output=True, check=True)
            figure, _, screen = timer.stdout.partition(b" ")
            taken.append(float(figure))
            screens.add(screen)
    if len(screens) > 1:
        raise RuntimeError(f"{what}: pyte and casper-screen ended on different screens")
    return Row(f"terminal: {what}", min(seconds["pyte"]) / min(seconds["ours"]), "x pyte's speed", at_least=at_least)


def _our_test() -> None:
    with spawn(_GREETER) as program:
        program.type("world\r")
        program.wait_for("hello world")


def _pexpect_test(*, sleeps: bool = True) -> None:
    screen = pyte.Screen(80, 24)
    stream = pyte.ByteStream(screen)
    with pexpect.spawn(_GREETER[0], _GREETER[1:]) as child:
        if not sleeps:  # with none at all, close() fails
            child.delaybeforesend, child.ptyproc.delayafterclose = None, 0.001
        child.send("world\r")
        while "hello world" not in "\n".join(screen.display):
            stream.feed(child.read_nonblocking(65536, timeout=10))


async def _tui_test() -> None:
    async with TuiTest.ephemeral() as terminal:
        await terminal.run(*_GREETER, rows=24, cols=80)
        await terminal.type("world\r")
        await terminal.get_by_text("hello world").expect()


def _clocks() -> tuple[float, float]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def _costs(*actions: Callable[[], object]) -> list[tuple[float, float]]:
    """The median wall and CPU seconds of each action. They take turns."""
    taken: list[list[tuple[float, float]]] = [[] for _ in actions]
    for _ in range(_SPAWNS):
        for action, costs in zip(actions, taken, strict=True):
            wall, cpu = _clocks()
            action()
            end = _clocks()
            costs.append((end[0] - wall, end[1] - cpu))
    return [(statistics.median(w for w, _ in costs), statistics.median(c for _, c in costs)) for costs in taken]


def _programs() -> Iterator[Row]:
    with asyncio.Runner() as runner:
        rivals = {
            "pexpect with pyte": _pexpect_test,
            "pexpect with pyte and its sleeps turned down": partial(_pexpect_test, sleeps=False),
            "tui-test": lambda: runner.run(_tui_test()),
        }
        (wall, cpu), *others = _costs(_our_test, *rivals.values())
    yield Row("a small test (spawn, type, wait, close)", wall * 1000, "ms")
    for name, (their_wall, their_cpu) in zip(rivals, others, strict=True):
        yield Row(f"a small test, beside {name}", wall / their_wall, "x its time", None if "sleeps" in name else 1)
        yield Row(f"a small test, beside {name}", cpu / their_cpu, "x its CPU time")


def rows(bench: Bench) -> Iterator[Row]:
    yield _speed_up("full-screen redraws", _redraws(_indexed), 7)
    yield _speed_up("the same with boxes and braille", _redraws(_indexed, _boxes), 7)
    yield _speed_up("the same with a new true colour for each word", _redraws(_true_colour), 7)
    yield _speed_up("coloured scrolling text", _listing(), 10)
    yield _speed_up("a flood from `seq`", (f"{number}\r\n" for number in range(1, 10**9)), 50)
    with patch.dict(os.environ, bench.env, clear=True):  # tui-test writes under HOME
        programs = list(_programs())
    yield from programs
