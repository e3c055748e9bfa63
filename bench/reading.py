"""`ls` and `cat`."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

LINES = "".join(f"{number:06} a line of a log, as long as most lines are\n" for number in range(4000)).encode()


def rows(bench: Bench) -> Iterator[Row]:
    source = Path(shutil.__file__).read_text().splitlines(keepends=True)
    (bench.cwd / "source.py").write_text("".join(source[:350]))
    cat: dict[str, object] = {"path": "source.py"}
    yield bench.over_python("`ls`, paint off", bench.call("ls", {}), 2.0)
    yield bench.over_python("`cat`, paint off", bench.call("cat", cat), 2.0)
    yield bench.over_python("`cat` of 350 lines of Python, painted", bench.call("cat", cat, paint=True), 8.0)
    yield from _huge_file(bench)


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
