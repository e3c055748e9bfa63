"""Definitions by name."""

import random

import pytest

from casper_code.definitions import structure
from casper_code.lookup import Search, find_definition
from casper_code.rules.python import may_define

PYTHON = """\
#!/usr/bin/env python
def save(): pass
x = 1  # about x
# What a model is.
# In two lines.
@register
class Model:
    # The first comment of a block.
    @atomic
    def save(self):
        pass

    def load(self): pass
class Form:
    fields = []
    def load(self): pass
"""


def lines(path, text, symbol):
    found, why = find_definition(path, text, symbol)
    assert found, why
    return found["first"], found["last"]


def searched(name, texts, budget=5000):
    search = Search(name, budget)
    search.add(texts)
    return search.report()


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [("Model", (4, 13)), ("Model.save", (8, 11)), ("Model::save()", (8, 11)), ("save", (2, 2)), ("fields", (15, 15))],
)
def test_a_definition_comes_with_its_decorators_and_comment(symbol, expected):
    assert lines("a.py", PYTHON, symbol) == expected


@pytest.mark.parametrize(
    ("path", "text", "symbol", "expected"),
    [
        ("a.rs", "struct A;\nimpl<T> a::A<T> {\n/// Doc.\n#[inline]\nfn f() {}\n}\n", "A::f", (3, 5)),
        ("a.rs", "impl A {}\n\n/// Doc.\nstruct A;\n", "A", (3, 4)),
        ("a.go", "package a\n// Doc.\nfunc (b *Box[T]) Get() {}\n", "Box.Get", (2, 3)),
        ("a.cc", "struct A { int f(); };\n/* Doc,\n * long. */\ntemplate <class T> int A<T>::f() {}\n", "A.f", (2, 4)),
        ("a.c", "typedef struct node {\n int a, b;\n} node_t;\n", "node", (1, 3)),
        ("a.c", "struct node {\n int a, b;\n};\n", "node.b", (2, 2)),
        ("a.js", "\n/** Doc. */\nBox.prototype.get = function () {};\n", "Box.get", (2, 3)),
        ("a.ts", "function f(a: 1): 1;\nfunction f(a) {}\n", "f", (2, 2)),
        ("a.rb", "class A\n  # Doc.\n  def ok?\n  end\nend\n", "A#ok?", (2, 4)),
        ("a.php", "<?php class A {\n/** Doc. */\nprivate $size;\n}", "A::$size", (2, 3)),
        ("a.lua", "\n-- Doc.\nfunction M:get() end\n", "M.get", (2, 3)),
        ("a.md", "# A\n## Use `it`\ntext\n\n## B\n", "Use it", (2, 3)),
    ],
)
def test_names_are_spelled_as_each_language_spells_them(path, text, symbol, expected):
    assert lines(path, text, symbol) == expected


def test_an_ambiguous_name_lists_the_choices():
    assert find_definition("a.py", PYTHON, "load")[1].splitlines() == [
        "`load` names 2 definitions in a.py; give more of its name, or use offset and limit:",
        "13 Model.load: def load(self)",
        "16 Form.load: def load(self)",
    ]


def test_a_whole_name_wins_and_the_others_are_named():
    assert find_definition("a.py", PYTHON, "save")[0]["note"] == "(also of that name: Model.save at 9-11)"


def test_a_wrong_name_gets_similar_ones():
    assert "Similar: Form.fields." in find_definition("a.py", PYTHON, "Model.feilds")[1]


def test_a_definition_in_a_minified_line_has_a_column():
    before = "é();" * 400
    found, _ = find_definition("a.js", f"{before}function f(){{}}g()", "f")
    assert (found["first"], found["column"], found["bytes"]) == (1, len(before) + 1, len("function f(){}"))


def test_a_search_puts_definitions_first_and_leaves_out_uses():
    texts = {"a.py": "load = 1\n", "b.py": PYTHON, "c.py": "load()\n", "d.txt": "def load(): pass"}
    assert searched("load", texts).splitlines() == [
        "b.py:13 Model.load: def load(self)",
        "b.py:16 Form.load: def load(self)",
        "a.py:1 load = 1",
    ]


def test_a_single_match_shows_what_is_inside_it():
    assert searched("Form", {"b.py": PYTHON}) == "b.py:14-16 class Form\n 16 def load(self)"


def test_an_inherited_method_is_offered():
    assert searched("User.save", {"a.py": "class Model:\n  def save(): pass\n"}).splitlines() == [
        "no definition of `User.save`; `save` is in:",
        "a.py:2 Model.save: def save()",
    ]


def test_a_search_stops_when_it_is_full_and_says_what_is_left():
    search = Search("f", 1000)
    assert search.add({"a.py": "def f(): pass\n"})
    assert not search.add({"b.py": "def f(): pass\n" * 99})
    *found, left_out, unsearched = search.report(7).splitlines()
    assert left_out == f"({100 - len(found)} more left out)"
    assert unsearched.startswith("(7 more files with that word not searched")


def test_nothing_found_in_a_damaged_file_is_not_taken_for_proof():
    assert searched("f", {"a.js": "function f( {{ ]"}).endswith("(parts of a.js could not be parsed)")


def test_no_python_file_that_defines_a_name_is_passed_over():
    words = ["def ", "class ", "type ", "f", "f", "g", " ", "\\\n", "\n", "=", " = 1", ": int", ",", "(): pass", "."]
    chance, defining = random.Random(2), 0
    for _ in range(8000):
        text = "".join(chance.choices(words, k=chance.randrange(2, 7)))
        found = structure("python", text.encode())
        if not found["error"] and any("f" in each["names"] for each in found["definitions"]):
            defining += 1
            assert may_define("f", text), text
    assert defining > 50
    assert not may_define("f", "from a import f\nf(1)\nself.f = 2\n")
