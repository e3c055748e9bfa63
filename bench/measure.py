"""What the benchmarks share. Each other module has `rows(bench) -> Iterator[Row]`."""

import json
import os
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

DJANGO = Path(__file__).parents[1] / ".cache/django"


@dataclass(frozen=True)
class Row:
    what: str
    figure: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        above = self.at_most is not None and self.figure > self.at_most
        return above or (self.at_least is not None and self.figure < self.at_least)


def timings(*actions: Callable[[], object], runs: int = 41) -> list[list[float]]:
    """Wall seconds of each run of each action. They take turns, so a busy moment costs them all alike."""
    seconds: list[list[float]] = [[] for _ in actions]
    for _ in range(runs + 1):
        for action, taken in zip(actions, seconds, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [taken[1:] for taken in seconds]


def medians(*actions: Callable[[], object], runs: int = 41) -> list[float]:
    return [statistics.median(taken) for taken in timings(*actions, runs=runs)]


def django() -> Path:
    """Django's source tree, which pip fetches once. BENCH_DJANGO names a copy to use instead."""
    if named := os.environ.get("BENCH_DJANGO"):
        return Path(named)
    if not list(DJANGO.glob("*/django")):
        download = ["download", "--quiet", "--no-deps", "--no-binary=django", f"--dest={DJANGO}", "django==5.2.*"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        with tarfile.open(next(DJANGO.glob("*.tar.gz"))) as archive:
            archive.extractall(DJANGO, filter="data")
    return next(DJANGO.glob("*/django")).parent


class Bench:
    """A scratch home and project, and the casper that is installed beside this Python."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.cwd = root / "project"
        self.exe = str(Path(sys.executable).with_name("casper"))
        self.env = {
            "HOME": str(root / "home"),
            "XDG_RUNTIME_DIR": str(root / "run"),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
        }
        for name in ("project", "home", "run"):
            (root / name).mkdir(mode=0o700)

    def command(self, argv: Sequence[str], stdin: bytes = b"", **env: str) -> Callable[[], bytes]:
        environment = self.env | env
        return lambda: (
            subprocess.run(argv, input=stdin, env=environment, cwd=self.cwd, stdout=subprocess.PIPE, check=True).stdout
        )

    def call(
        self, tool: str, args: dict[str, object], *, paint: bool = False, fails: bool = False, **env: str
    ) -> Callable[[], bytes]:
        """One `casper run`, checked every time so that a quick failure is never taken for speed."""
        request = json.dumps({"tool": tool, "args": args}).encode()
        run = self.command([self.exe, "run"], request, **{"CASPER_CONFIGURE": json.dumps({"paint": paint})} | env)

        def checked() -> bytes:
            reply = run()
            if not reply.startswith(b'{"ok":true') or (b'"failed":true' in reply) != fails:
                raise RuntimeError(f"{tool} answered {reply[:500]!r}")
            return reply

        return checked

    def over_python(self, what: str, action: Callable[[], object], at_most: float | None) -> Row:
        # Turn by turn, because a machine's speed drifts by more than these figures differ.
        turns = zip(*timings(action, self.command([sys.executable, "-c", "pass"])), strict=True)
        return Row(what, statistics.median(taken / python for taken, python in turns), "x `python -c pass`", at_most)
