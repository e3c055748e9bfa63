import random

import pytest

from casper_files.change.apply import apply
from casper_files.change.compare import compare
from casper_files.change.diff.alignment import differences
from casper_files.change.diff.unified import hunks
from casper_files.change.preview import preview


def rebuilt(old, new, found):
    lines, done = [], 0
    for start, end, new_start, new_end in found:
        assert done <= start <= end
        lines += old[done:start] + new[new_start:new_end]
        done = end
    return lines + old[done:]


def size(found):
    return sum(end - start + new_end - new_start for start, end, new_start, new_end in found)


def shortest(old, new):
    row = [0] * (len(new) + 1)
    for line in old:
        above, row = row, [0]
        for at, other in enumerate(new):
            row.append(above[at] + 1 if line == other else max(above[at + 1], row[at]))
    return len(old) + len(new) - 2 * row[-1]


def test_a_small_diff_is_the_shortest():
    chance = random.Random(1)
    for _ in range(1500):
        old, new = (chance.choices("abcd", k=chance.randrange(25)) for _ in "on")
        found = differences(old, new)
        assert rebuilt(old, new, found) == new
        assert size(found) == shortest(old, new)


@pytest.mark.parametrize("kinds", [2, 50, 10**9])
def test_many_changes_in_a_long_file_stay_local(kinds):
    chance = random.Random(kinds)
    old = [str(chance.randrange(kinds)) for _ in range(20_000)]
    new = [f"new {at}" if at % 50 == 0 else line for at, line in enumerate(old)]
    found = differences(old, new)
    assert rebuilt(old, new, found) == new
    assert size(found) <= 2 * 400 * 1.1


@pytest.mark.parametrize("kinds", [2, 1000, 10**9])
def test_a_shuffled_file_still_gets_a_true_diff(kinds):
    chance = random.Random(kinds)
    old = [str(chance.randrange(kinds)) for _ in range(8000)]
    new = chance.sample(old, len(old))
    assert rebuilt(old, new, differences(old, new)) == new


def test_a_hunk_has_three_lines_of_context_and_true_numbers():
    old = "".join(f"{n}\n" for n in range(1, 21))
    assert hunks(old, old.replace("10\n", "ten\n")) == "@@ -7,7 +7,7 @@\n 7\n 8\n 9\n-10\n+ten\n 11\n 12\n 13\n"
    assert hunks("", "a") == "@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n"


def test_git_and_apply_both_take_any_diff(project, git):
    chance = random.Random(2)
    pieces = ["a\n", "a\n", "b\n", "\n", "c\r\n", "-- x\n", "++ y\n", "é\f\u2028\n", "d", "\r"]
    for _ in range(150):
        old = chance.choices(pieces, k=chance.randrange(30))
        new = [chance.choice([*pieces, ""]) if chance.random() < 0.15 else piece for piece in [*old, ""]]
        name = chance.choice(["old", "o ld", 'o"l\td', "öld"])
        files = {name: "".join(old), "new": "".join(new)}
        for applied in (lambda diff: git("apply", stdin=diff.encode()), lambda diff: apply(project.call, diff)):
            project.fill(files)
            if diff := compare(project.call, name, "new"):
                applied(diff)
            assert project.read(name) == project.read("new"), files


def test_a_huge_preview_says_that_it_is_cut():
    shown = preview(None, "f", b"", b"line\n" * 400_000)
    assert len(shown) < 1_100_000
    assert shown.endswith("more lines of this diff are not shown\n")
