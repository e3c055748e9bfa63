import re
from pathlib import Path

import pytest

EXAMPLES = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.DOTALL)


def run(example):
    names = {"__name__": "example"}
    exec(example, names)
    return names


def test_the_pytest_example(need, tmp_path):
    need("vim")
    run(EXAMPLES[0])["test_vim_saves_what_is_typed"](tmp_path)


@pytest.mark.parametrize("number", range(1, len(EXAMPLES)))
def test_the_other_examples_run_and_their_assertions_hold(number):
    run(EXAMPLES[number])
