"""`references`, `rename` and `check`, with real ty, TypeScript and clangd, and with a server that misbehaves."""

import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.world import REPOSITORY, program

SHOP = """\
__all__ = ["Cart", "total"]


class Cart:
    def add(self): ...
    def size(self): ...


class Big(Cart):
    def add(self): super().add()


def total(n: int) -> int:
    return n
"""
USER = """\
from shop import Cart, total


def pay(cart: Cart, other, due):
    cart.add(); other.add()  # the total
    é = "é"; amount: int = total(due)
    return getattr(cart, "total")
"""


def fill(casper, files):
    for path, contents in files.items():
        casper.write(path, contents)


def contents(casper):
    return {str(path.relative_to(casper.cwd)): path.read_bytes() for path in casper.cwd.rglob("*.*") if path.is_file()}


def misbehaving(casper, *words, **entry):
    script = casper.write(casper.root / "server.py", (REPOSITORY / "tests/support/language_server.py").read_bytes())
    casper.configure(language_servers={"python": {"command": [sys.executable, str(script), *words], **entry}})
    fill(casper, {"a.py": "def total(): ...\n", "b.py": "from a import total\n"})
    return script


def test_references_are_the_servers_and_the_rest_of_the_word(casper):
    fill(casper, {"shop.py": SHOP, "app/pay.py": USER, "README.md": "# total\n", "other.py": "def total(): ...\n"})
    choices = casper.failure("references", symbol="total")
    assert "give `path`" in choices and "other.py:1 def total()" in choices and "shop.py:13-14 def total" in choices
    assert casper.said("references", symbol="total", path="shop.py").splitlines() == [
        "total (shop.py:13): 2 uses in 1 file, says ty",
        "app/pay.py",
        " 1 from shop import Cart, total",
        ' 6 pay: é = "é"; amount: int = total(due)',
        "the word also stands in 5 places in 4 files that ty did not confirm:",
        "app/pay.py",
        " 5 cart.add(); other.add()  # the total",
        ' 7 return getattr(cart, "total")',
        "other.py",
        " 1 def total(): ...",
        "shop.py",
        ' 1 __all__ = ["Cart", "total"]',
        "README.md",
        " 1 # total",
    ]


def test_a_rename_in_the_jail_keeps_each_files_form_and_is_one_change(casper):
    casper.env["CASPER_JAIL"] = "1"
    user = USER.replace("\n", "\r\n")
    forms = {"bom.py": "utf-8-sig", "old.py": "latin-1", "wide.py": "utf-16"}
    fill(casper, {"shop.py": SHOP} | {name: user.encode(codec) for name, codec in forms.items()})
    before = contents(casper)
    said = casper.said("rename", symbol="total", to="price")
    assert said.startswith(
        "renamed total (shop.py:13) to price: 8 places in 4 files\nleft 3 mentions in 3 files, in str"
    )
    assert "left 3 other mentions in 3 files:\nbom.py\n 5 cart.add(); other.add()  # the total" in said
    user = user.replace(", total", ", price").replace("total(", "price(")
    after = {name: user.encode(codec) for name, codec in forms.items()}
    assert contents(casper) == after | {"shop.py": SHOP.replace("total", "price").encode()}
    casper.said("undo")
    assert contents(casper) == before


def test_a_method_is_renamed_with_its_overrides_from_anywhere_in_the_work_tree(casper):
    subprocess.run(["git", "init", "-q"], cwd=casper.cwd, env=casper.env, check=True)
    fill(casper, {"shop.py": SHOP, "app/pay.py": USER})
    said = casper.call("rename", {"symbol": "Big.add", "to": "put"}, cwd=str(casper.cwd / "app"))["said"]
    assert "overrides: ../shop.py:5)\nleft 1 possible use in 1 file that ty is not sure of" in said
    assert (casper.cwd / "shop.py").read_text() == SHOP.replace("add", "put")
    assert (casper.cwd / "app/pay.py").read_text() == USER.replace("cart.add", "cart.put")


@pytest.mark.parametrize(
    ("symbol", "to", "more", "why"),
    [
        ("total", "a.b", "", "must be one plain name"),
        ("total", "class", "", "cannot be a name here"),
        ("Cart.add", "size", "", "in the same scope: shop.py:6"),
        ("total", "due", "", "mean something else at pay.py:6"),
        ("total", "getattr", "", "mean something else at pay.py:7"),
        ("total", "price", "from lost import total\n", "would be partial"),
        ("Cart.size", "count", "def f(a): a.size(); a.size()\n", "would be partial"),
        ("total", "price", "#" * (10 << 20) + " total\n", "more.py could not be read"),
    ],
    ids=range(8),
)
def test_a_rename_that_would_break_something_is_refused(casper, symbol, to, more, why):
    fill(casper, {"shop.py": SHOP, "pay.py": USER, "more.py": more})
    before = contents(casper)
    assert why in casper.failure("rename", symbol=symbol, to=to)
    assert contents(casper) == before


def test_check_gives_only_the_errors_that_this_caller_brought_about(casper):
    old = "from . import pay\nwrong: str = 1\n"
    fill(casper, {"shop.py": SHOP, "app/pay.py": USER, "app/old.py": old, "far.py": "x: int = ''\n"})
    assert casper.said("check").startswith("you have changed no source file")
    casper.said("edit", path="shop.py", old="int:\n    return n", new="str:\n    return ''")
    casper.said("edit", path="app/old.py", old="wrong", new="\nstill_wrong")
    first, error = casper.said("check").splitlines()
    assert first == "1 new error (ty checked 3 files)" and error.startswith("app/pay.py:6: ")
    assert casper.call("check", env={"CASPER_SESSION": "another"})["said"].startswith("you have changed no")
    assert casper.said("check", path="app/old.py").startswith("1 error (ty checked 1 file)\napp/old.py:3: ")
    casper.said("apply", patch="*** Begin Patch\n*** Delete File: shop.py\n*** End Patch\n")
    assert "app/pay.py:1: Cannot resolve imported module `shop`" in casper.said("check")


def test_ty_needs_no_path_and_sees_the_projects_environment_which_rename_leaves_alone(casper):
    casper.env["PATH"] = "/usr/bin:/bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "api/venv"], cwd=casper.cwd, check=True)
    library = casper.write(next(casper.cwd.glob("api/venv/lib/*/site-packages")) / "lib.py", "def f() -> int: ...\n")
    casper.write("api/a.py", "import lib\nx: str = lib.f()\n")
    assert "checked 1 file)\napi/a.py:2: Object of type `int`" in casper.said("check", path="api")
    assert "a project's own directory" in casper.call("check", {"path": "project/api"}, cwd=str(casper.root))["said"]
    assert "1 use in 1 file" in casper.said("references", symbol="f", path=str(library))
    assert "outside the project, or ignored" in casper.failure("rename", symbol="f", to="g", path=str(library))


def test_typescript(casper):
    tsc = program(str(REPOSITORY / ".cache/typescript/node_modules/.bin/tsc"), "`make test` installs it")
    casper.env["PATH"] += f":{Path(tsc).parent}"
    user = 'import { total } from "./index"\nconst o = { s: "😀", total }, n: number = total(1) + o.total(2)\n'
    fill(casper, {"tsconfig.json": "{}", "index.ts": 'export { total } from "./a"\n', "b.ts": user})
    casper.write("a.ts", "export const total = (n: number) => n\n")
    casper.write("node_modules/.bin/tsc", "#!/bin/sh\necho error TS5023: Unknown compiler option\nexit 1\n").chmod(
        0o755
    )
    casper.write("c.vue", '<script>import { total } from "./a"</script>')
    said = casper.said("rename", symbol="total", to="sum")
    assert "5 places in 3 files\nleft 2 possible uses in 2 files" in said and "\nc.vue\n" in said
    assert (casper.cwd / "b.ts").read_text().splitlines() == [
        'import { sum } from "./index"',
        'const o = { s: "😀", total: sum }, n: number = sum(1) + o.total(2)',
    ]
    casper.said("edit", path="a.ts", old="=> n", new="=> `${n}`")
    assert casper.said("check").splitlines()[1:] == ["b.ts:2: Type 'string' is not assignable to type 'number'."]


def test_clangd_for_c_and_by_the_setting_for_another_language(casper):
    program("clangd")
    files = {"m.h": "int add(int a);\n", "m.c": '#include "m.h"\nint add(int a) { return a; }\n'}
    fill(casper, files := files | {"u.c": '#include "m.h"\nint f(void) { return add(1); }\n', "z.c": "int z = y;\n"})
    casper.said("rename", symbol="add", to="plus")
    assert contents(casper) == {name: text.replace("add", "plus").encode() for name, text in files.items()}
    casper.said("edit", path="m.h", old="int a", new="void")
    assert "\nu.c:2: Too many arguments" in (said := casper.said("check")) and "checked 3 files" in said

    casper.write("a.m", "int one(void) { return 1; }\nint two(void) { return one() * 2; }\n")
    assert "may be defined there: a.m" in casper.failure("references", symbol="one")
    casper.configure(language_servers={"objective-c": {"command": ["clangd"], "files": [".m"]}})
    assert casper.said("references", symbol="one").endswith("\na.m\n 2 two: int two(void) { return one() * 2; }")


def test_with_no_server_references_are_the_parsers_and_the_others_say_what_to_install(casper):
    casper.configure(language_servers={"go": {"command": ["no-such-server"]}})
    fill(casper, {"a.go": "package a\n// Sum adds.\nfunc Sum() {}\nfunc f() { Sum() }\n", "A.java": "class A {}\n"})
    assert casper.said("references", symbol="Sum").splitlines()[1:5] == [
        "Sum (a.go:3): the parser finds 1 identifier in 1 file spelt so, which may name other things",
        "a.go",
        " 4 f: func f() { Sum() }",
        "the word also stands in 1 place in 1 file that are no identifiers:",
    ]
    assert "install no-such-server" in casper.failure("rename", symbol="Sum", to="Add")
    assert "install no-such-server" in casper.failure("check", path="a.go")
    assert "name it in the setting `language_servers`" in casper.failure("check", path="A.java")


@pytest.mark.parametrize(
    ("mode", "why"),
    [
        ("hang", "did not finish in 2 s"),
        ("crash", "exited with code 1: panic: out of cheese"),
        ("flood", "printed over 256 MiB"),
        ("babble", "does not speak the language server protocol"),
        ("malformed", "an answer that the protocol does not allow"),
    ],
)
def test_a_broken_server_costs_one_call_and_leaves_no_process(casper, mode, why):
    script = misbehaving(casper, mode, seconds=2 if mode == "hang" else 60)
    assert why in casper.failure("rename", symbol="total", to="price")
    for process in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            assert bytes(script) not in process.read_bytes()


def test_a_rename_is_refused_if_the_server_misses_a_use_or_reaches_outside(casper):
    misbehaving(casper, "partial")
    assert "would be partial" in (said := casper.failure("rename", symbol="total", to="price")) and "b.py" in said
    outside = casper.write(casper.root / "outside.py", "def total(): ...\n")
    (casper.cwd / "b.py").unlink()
    misbehaving(casper, "partial", str(outside))
    assert f"outside the project, or ignored by it: {outside}" in casper.failure("rename", symbol="total", to="price")
    assert outside.read_text() == (casper.cwd / "a.py").read_text() == "def total(): ...\n"


@pytest.mark.parametrize("jail", [None, '{"reach":true}'])
def test_a_server_can_only_read_the_project_whatever_the_call_may_do(casper, jail):
    casper.write(casper.home / "secret", "")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        misbehaving(casper, "pry", str(listener.getsockname()[1]))
        said = casper.call("check", {"path": "a.py"}, env={"CASPER_JAIL": jail, "TOKEN": "1"})["said"]
    assert said.endswith("\na.py:1: read")
