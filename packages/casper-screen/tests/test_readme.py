import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1]
PAGES = [PACKAGE / "README.md", *sorted(PACKAGE.glob("docs/*.md"))]
OPENING, *EXAMPLES = [code for page in PAGES for code in re.findall(r"(?s)```python\n(.*?)```", page.read_text())]


def test_the_readme_opens_with_a_test_that_is_run():
    assert Path(__file__).with_name("test_dialog.py").read_text() == OPENING
    assert OPENING.count("\n") == 9


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_other_examples_run_and_their_assertions_hold(example):
    exec(example, {"__name__": "example"})
