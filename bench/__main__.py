"""Print the table. Arguments name the modules to run; the default is all of them."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from bench.measure import Bench, Row


def line(row: Row) -> str:
    target = ""
    if row.at_most is not None:
        target = f"at most {row.at_most:g}"
    elif row.at_least is not None:
        target = f"at least {row.at_least:g}"
    return f"| {row.what} | {row.figure:.2f} | {row.unit} | {target}{' **missed**' if row.missed else ''} |"


def main() -> None:
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    print("| what | figure | unit | target |\n|---|--:|---|---|")
    for name in sys.argv[1:] or [name for name in found if name not in ("__main__", "measure")]:
        with tempfile.TemporaryDirectory(prefix="casper-bench-") as root:
            for row in importlib.import_module(f"bench.{name}").rows(Bench(Path(root))):
                print(line(row), flush=True)


main()
