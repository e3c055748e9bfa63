"""Parsing in forks, and loading the grammars."""

import os
import signal
import subprocess
import sys

import pytest

from casper_code import definitions
from casper_code.isolation import isolated
from casper_code.lookup import Search
from casper_code.outline import outline
from casper_code.overview import overview


def work(item):
    if item == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "spin":
        sum(range(10**15))  # in C, where no handler runs
    return item * 50_000


def test_a_crash_or_an_endless_loop_costs_only_its_own_item():
    items = ["a", "crash", "b", "spin", "crash", *"cdefghijklm"]
    assert isolated(work, items, 0.2, 200) == [item * 50_000 if len(item) == 1 else None for item in items]


def test_nothing_is_begun_after_the_overall_limit():
    assert isolated(work, ["a"], 1, 0) == [None]


def test_each_answer_says_when_the_parser_gave_up(monkeypatch):
    monkeypatch.setattr(definitions, "structure", lambda *_: work("crash"))
    texts, search = {"a.py": "def f(): pass"}, Search("f", 1000)
    search.add(texts)
    assert "the parser gave up" in outline("a.py", "", 1000)[1]
    assert "the parser gave up on a.py" in search.report()
    assert "the parser gave up on a.py" in overview(["a.py"], texts, 1000)


@pytest.mark.parametrize(
    ("spoil", "imported"),
    [
        ("", False),
        ("grammars.PathFinder = Mock(**{'find_spec.return_value': None})", True),
        (
            "grammars.PathFinder = Mock(**{'find_spec.return_value.loader.create_module.side_effect': ImportError})",
            True,
        ),
    ],
    ids=["quick", "moved", "unloadable"],
)
def test_a_grammar_is_loaded_alone_or_else_imported(spoil, imported):
    program = f"""
import sys
from unittest.mock import Mock
from casper_code import grammars
{spoil}
print(grammars.parse("python", b"pass").type, "tree_sitter_python" in sys.modules, "tree_sitter" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"module {imported} {imported}\n"
