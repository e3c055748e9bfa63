import json
import random

import pytest

from casper_core.errors import Failure
from casper_files.change import cells
from casper_files.read.notebook import cells_of

STYLES = [{"indent": 1, "ensure_ascii": False}, {"indent": "\t"}, {"separators": (",", ":")}]


def notebook(*sources, output="x = 1\n", style=STYLES[0], listed=True):
    def cell(source):
        outputs = [{"output_type": "stream", "name": "stdout", "text": [output]}]
        source = source.splitlines(keepends=True) if listed else source
        return {"cell_type": "code", "metadata": {"source": "é"}, "outputs": outputs, "source": source}

    return json.dumps({"cells": [cell(source) for source in sources], "nbformat": 4}, **style) + "\n"


def replaced(text, old, new, every=False, shown=True):
    return cells.replace(text, old, new, every, shown=shown, max_size=1 << 20)


def test_an_edit_gives_the_notebook_that_the_same_writer_would_have_saved():
    rng = random.Random(1)
    pieces = ["a", " ", "\n", '"', "\\", "\\n", "é", "😀", "\t", "]", '"source": [', "[output]\n"]

    def some():
        return "".join(rng.choices(pieces, k=rng.randrange(7)))

    for _ in range(400):
        form = {"style": rng.choice(STYLES), "listed": rng.random() < 0.7}
        sources, old, new = [some() for _ in range(3)], f"<{some()}>", some()
        sources[rng.randrange(3)] += old + some()
        result, _ = replaced(notebook(*sources, output=old, **form), old, new)
        assert result == notebook(*(source.replace(old, new) for source in sources), output=old, **form)


def test_the_bytes_of_other_lines_stay():
    text = '{"cells" : [ {"source": [ "\\u0061\\/\\n" ,\r\n "b\\n" ,\r\n "c" ], "cell_type":"raw", "n": 1.50} ]}'
    assert replaced(text, "b\nc", "b\nd")[0] == text.replace('"c"', '"d"')


def test_lines_count_as_the_cells_are_shown():
    text = notebook("a\nb", "c\nd")
    _, report = replaced(text, "d", "e")
    shown = "".join(part for cell in cells_of(text) for part in cell).splitlines()
    assert [shown[line - 1] for line in report.lines] == ["d"]
    assert "cell 2" in report.remark


@pytest.mark.parametrize("shown", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "source"),
    [
        ("x = 1", 'x = "a"', 'x = "a"\nif x:\n    f("b")'),
        ('f("b")\n', 'f("b")\n    g()\n', 'x = 1\nif x:\n    f("b")\n    g()'),
        ("if x:\n  f('b')", "if x:\n  f('c')", 'x = 1\nif x:\n    f("c")'),
        ('f(\\"b\\")', 'f(\\"c\\")', 'x = 1\nif x:\n    f("c")'),
        ('x = 1\nif x:\n    f("b")\n', "", ""),
    ],
)
def test_either_spelling_works_whatever_is_shown(old, new, source, shown):
    assert replaced(notebook('x = 1\nif x:\n    f("b")'), old, new, shown=shown)[0] == notebook(source)


def test_a_backslash_means_what_it_does_in_the_form_that_is_shown():
    assert replaced(notebook("y"), "y\n", "y\\n\n", shown=False)[0] == notebook("y\\n")
    assert replaced(notebook("yy"), "yy", "a\\tb")[0] == notebook("a\\tb")
    result, report = replaced(notebook("yy"), "yy", "a\\tb", shown=False)
    assert result == notebook("a\tb") and "taken as JSON" in report.remark


def test_all_changes_every_source_and_no_output():
    result, report = replaced(notebook("x = 1", "y", "x = 1"), "x = 1", "x = 2", every=True)
    assert (result, report.count) == (notebook("x = 2", "y", "x = 2"), 2)


def test_the_rest_of_the_json_can_be_edited():
    text = notebook("a")
    assert replaced(text, '"nbformat": 4', '"nbformat": 5')[0] == text.replace(": 4", ": 5")
    assert replaced(text, '"nbformat":4', '"nbformat":5')[0] == text.replace(": 4", ": 5")
    assert replaced(text[:-3], '"a"', '"b"')[0] == notebook("b")[:-3]


def test_an_output_cannot_be_made_to_break_the_notebook():
    with pytest.raises(Failure, match="would break its JSON"):
        replaced(notebook("a", output="done"), "done", '"done"')


@pytest.mark.parametrize(
    ("old", "why"),
    [
        ("same", "matches 2 times, at lines 2, 7"),
        ("one\n[output]", "an edit stays within one cell"),
        ("\nsame\none", "outside a cell's source"),
    ],
)
def test_refusals(old, why):
    with pytest.raises(Failure, match=why):
        replaced(notebook("same\none", "same\ntwo"), old, "new")
