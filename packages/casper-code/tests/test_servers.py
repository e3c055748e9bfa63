"""What needs no running server: positions, listings, the setting, and which files a change reaches."""

import random

import pytest

from casper_code.outline import size
from casper_code.servers import catalogue, symbols
from casper_code.servers.documents import Document
from casper_code.servers.listing import listed
from casper_code.servers.project import Project
from casper_code.servers.users import users
from casper_core.call import Call


def test_a_position_leads_back_to_its_offset():
    rng = random.Random(1)
    for _ in range(200):
        document = Document("/a", "a", "".join(rng.choices(["a", "é", "😀", "\n", "\r\n", "\f", "\u2028"], k=20)))
        assert all(document.offset(document.position(at)) == at for at in range(len(document.text)))
        assert all(document.byte(at) == len(document.text[:at].encode()) for at in range(len(document.text) + 1))
    assert Document("/a", "a", "\ufeffa\r\n😀b").position(3) == {"line": 1, "character": 2}


@pytest.mark.parametrize("files", [1, 30, 2000])
def test_a_listing_fits_and_accounts_for_every_file(tmp_path, files):
    project = Project(Call(str(tmp_path)), {f"f{n}.py": f"{'x' * 500} word\n" * 3 for n in range(files)})
    rows = listed(project, [place for each in project.documents.values() for place in each.places("word")], 2000)
    left_out = int(rows[-1].split()[0][1:]) if rows[-1].startswith("(") else 0
    assert size(rows) < 2100 and sum(row.startswith("f") for row in rows) + left_out == files
    assert rows[1].endswith("x word")


@pytest.mark.parametrize(
    ("path", "name", "text"),
    [
        ("a.c", "foo", "struct foo *^foo(int foo) { return 0; }"),
        ("a.py", "A.x", "class A:\n  @x.setter\n  def ^x(self, x): x()"),
        ("a.go", "T.T", "package a\nfunc (t *T) ^T() T { return T{} }"),
        ("a.ts", "$el", "/* é */ export const ^$el = () => $el"),
    ],
)
def test_a_symbols_place_is_its_own_name(tmp_path, path, name, text):
    project = Project(Call(str(tmp_path)), {path: text.replace("^", "")})
    assert [offset for _, offset in symbols.find(project, name, "").places] == [text.index("^")]


def test_a_change_reaches_the_files_that_import_it_however_they_spell_that():
    texts = {
        "src/app/a.py": "",
        "src/app/b.py": "def f():\n    from . import (  # a (comment)\n        z, a)",
        "src/app/sub/c.py": "from ..a import *",
        "src/app/__init__.py": "from .b import f",
        "t.py": "# taken from here\nimport os, app.sub as s",
        "u.py": "from \\\n app.a import x",
        "other/a.py": "import json",
        "other/v.py": "from . import a",
    }
    documents = [Document(f"/p/{name}", name, text) for name, text in texts.items()]
    found = [each.name for each in users("python", ["/p/src/app/a.py"], documents)]
    assert found[0] == "src/app/a.py" and sorted(found) == sorted(name for name in texts if "other" not in name)


@pytest.mark.parametrize(
    "entry",
    [
        True,
        {"command": ["x"]},
        {"command": "x", "files": [".x"]},
        {"command": ["x"], "files": ["*.x"]},
        {"command": ["x"], "files": [".x"], "seconds": 0},
        {"command": ["x"], "files": [".x"], "option": {}},
    ],
)
def test_a_wrong_setting_is_refused(entry):
    with pytest.raises(ValueError, match="`zig`"):
        catalogue.checked({"zig": entry})
