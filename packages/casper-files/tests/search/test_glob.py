import fnmatch
import random

import pytest

from casper_core.errors import Failure
from casper_files.search.glob.matcher import Glob


@pytest.mark.parametrize(
    ("glob", "matched", "unmatched"),
    [
        ("*.py", "a.py .a.py x/y/a.py", "a.pyc a.py/x A.PY"),
        ("./*.py", "a.py", "x/a.py"),
        ("x/*.py", "x/a.py", "x/y/a.py y/x/a.py"),
        ("x/**/*.py", "x/a.py x/y/z/a.py", "xa.py y/a.py"),
        ("**/x/*", "x/a y/x/a", "yx/a x/y/a"),
        ("x/**", "x/a x/y/a", "x xa"),
        ("*/", "x/a x/y/a", "a"),
        ("*.{c,h{,pp}}", "a.c a.h x/a.hpp", "a.cpp"),
        ("{x/a,b}", "x/a b y/b", "a y/x/a"),
        ("{a}", "{a}", "a"),
        ("a{b,", "a{b,", "ab"),
        ("[!a-c]?", "dx éé", "ax d"),
        ("[]a]", "] a", "b"),
        ("[z-a]", "[z-a]", "z a"),
        ("[id]/*", "[id]/a i/a", "id/a"),
        (r"\*", "*", "a"),
        ("a+(b)$", "a+(b)$", "aab"),
        ("!*.md", "a.py", "a.md x/a.md"),
        ("!tests", "src/a", "tests/a x/tests/a"),
        ("*a" * 30 + "*b", "a" * 30 + "b", "a" * 200),
    ],
)
def test_globs(glob, matched, unmatched):
    assert list(filter(Glob(glob).matches, f"{matched} {unmatched}".split())) == matched.split()


def test_names_match_as_in_fnmatch():
    rng = random.Random(3)
    for _ in range(500):
        text = "".join(rng.choices(["a", "b", "é", "*", "?", "[ab]", "[!a]"], k=rng.randint(1, 6)))
        glob = Glob(text)
        for _ in range(20):
            name = "".join(rng.choices("abé", k=rng.randint(1, 6)))
            assert bool(glob.matches(name)) == fnmatch.fnmatchcase(name, text), (text, name)


def test_braces_cannot_explode():
    with pytest.raises(Failure, match="choices"):
        Glob("{a,b}" * 40)
