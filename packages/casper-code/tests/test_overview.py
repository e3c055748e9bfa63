"""A directory's map."""

import random
import re

from casper_code.overview import choose, overview


def mapped(files, budget):
    return overview(list(files), {path: files[path] for path in choose(list(files), budget)}, budget)


def test_a_few_files_get_whole_outlines():
    assert mapped(
        {"a.py": "class A:\n  def f(): pass\n", "b/c.go": "func G() {}\n", "x.png": ""}, 1000
    ).splitlines() == [
        "a.py",
        " 1-2 class A",
        "  2 def f()",
        "b/c.go",
        " 1 func G()",
        "(1 file in no language with an outline left out)",
    ]


def test_more_get_their_top_level_names_with_private_ones_last():
    many = "def _hidden(): pass\n" + "".join(f"def function{number}(): pass\n" for number in range(200))
    first, second, note = mapped({"a.py": many, "b.cc": "namespace n { int f() {} int g() {} }"}, 1000).splitlines()
    assert first.startswith("a.py: function0, function1, ") and first.endswith(f", +{201 - first.count('function')}")
    assert second == "b.cc: f, g"
    assert note.startswith("(top-level names only")


def test_any_tree_fits_and_every_file_is_accounted_for():
    chance = random.Random(3)
    for _ in range(25):
        depth, budget = chance.randrange(4), chance.randrange(1000, 4000)
        files = {
            "".join(f"d{chance.randrange(5)}/" for _ in range(chance.randint(0, depth))) + f"é{number}.py": "".join(
                f"def name{each}(): pass\n" for each in range(chance.randrange(12))
            )
            for number in range(chance.choice([3, 30, 600]))
        }
        said = mapped(files, budget)
        counted = re.findall(r"(?m)/ \((\d+) files?\)$|^\((\d+) more files? left out", said)
        assert said.count(".py") + sum(int(closed or unlisted) for closed, unlisted in counted) == len(files)
        assert len(said.encode()) <= budget
