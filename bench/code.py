"""`outline`, and the syntax check of `edit`."""

import argparse
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

LIBRARY = Path(os.__file__).parent
TREE_FILES = 5000
TYPESCRIPT = "".join(
    f"export function scale{number}(items: Item[], by = {number}): number[] {{\n"
    "  // Leave out what has no size.\n"
    "  const sizes = items.filter((item) => item.size > 0).map((item) => item.size * by);\n"
    "  if (sizes.length === 0) {\n    throw new RangeError(`none of ${items.length} has a size`);\n  }\n"
    "  return sizes;\n}\n\n\n"
    for number in range(200)
)


def rows(bench: Bench) -> Iterator[Row]:
    lines = Path(argparse.__file__).read_text().splitlines(keepends=True)
    end = next(index for index in itertools.count(2000) if lines[index].startswith(("    def ", "class ")))
    for language, name, text, comment in (
        ("Python", "source.py", "".join(lines[:end]), "#"),
        ("TypeScript", "source.ts", TYPESCRIPT, "//"),
    ):
        (bench.cwd / name).write_text(f"{text}{comment} tick\n")
        what = f"2,000 lines of {language}"
        yield bench.over_python(f"`outline` of {what}", bench.call("outline", {"path": name}), 5.0)
        edit = bench.call("edit", {"path": name, "old": f"{comment} tick", "new": f"{comment} tick."})
        yield bench.over_python(f"edit of {what}, with its check", edit, 5.0)
    yield from _names(bench)


def _names(bench: Bench) -> Iterator[Row]:
    """The tree is copies of Python's library, so each name has as many definitions and uses as a real one has."""
    files = sorted(file for file in LIBRARY.rglob("*.py") if "site-packages" not in file.parts)
    for number, file in zip(range(TREE_FILES), itertools.cycle(files)):
        copy = bench.cwd / "tree" / str(number // len(files)) / file.relative_to(LIBRARY)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for name, kind in (
        ("copytree", "a rare name"),
        ("namedtuple", "a much-used name"),
        ("close", "a much-defined name"),
    ):
        outline, grep = medians(
            bench.call("outline", {"path": "tree", "name": name}),
            bench.call("grep", {"path": "tree", "pattern": name}),
            runs=7,
        )
        yield Row(f"`outline name=` over {TREE_FILES:,} files, {kind}", outline / grep, "x `grep`", 3.0)
