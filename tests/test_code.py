"""`outline`, `cat symbol=` and the syntax warning, through the installed executable."""

import subprocess
import sys

import pytest

from casper_code.languages import BY_ENDING, has_outline

MODELS = """\
class Model:
    # Writes one row.
    @atomic
    def save(self, force=False):
        return "é"

    def load(self): pass


class Form:
    def load(self): pass
"""
OUTLINE = "1-7 class Model\n 3-5 def save(self, force=False)\n 7 def load(self)\n10-11 class Form\n 11 def load(self)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_method_is_found_and_read_however_the_file_is_saved(casper, encoding):
    casper.write("app/models.py", MODELS.replace("\n", "\r\n").encode(encoding))
    assert casper.said("outline", path="app/models.py") == OUTLINE
    assert casper.said("outline", name="save") == "app/models.py:3-5 Model.save: def save(self, force=False)"
    said = casper.said("cat", path="app/models.py", symbol="Model.save")
    assert said.splitlines()[:4] == MODELS.splitlines()[1:5] and said.endswith("(lines 2 to 5)")


def test_empty_arguments_are_absent_and_glob_narrows(casper):
    casper.write("a.py", "def f(): pass\n")
    casper.write("b.js", "function f() {}\n")
    assert casper.said("outline", path="", name="", glob="") == "a.py\n 1 def f()\nb.js\n 1 function f()"
    assert casper.said("outline", glob="*.js") == "b.js\n 1 function f()"
    assert casper.said("outline", glob="*.js", name="f") == "b.js:1 function f()"
    assert casper.said("outline", path="a.py", name="f") == "a.py:1 def f()"
    assert casper.tools()["outline"]["needs"] == "read"


def test_a_search_that_finds_nothing_says_what_it_saw(casper):
    subprocess.run(["git", "init", "-q"], cwd=casper.cwd, env=casper.env, check=True)
    casper.write(".gitignore", "vendor\n")
    casper.write("vendor/a.py", "def hidden(): pass\n")
    casper.write("a.kt", "fun used() {}\n")
    assert casper.said("outline", name="used") == (
        "no definition of `used`; the word is in 1 file, which grep shows\n"
        "(in no language with an outline, so it may be defined there: a.kt)"
    )
    assert "ignored paths were skipped" in casper.said("outline", name="hidden")
    assert casper.said("outline", name="hidden", path="vendor") == "vendor/a.py:1 def hidden()"


def test_a_name_is_never_a_pattern(casper):
    casper.write("a.rb", "class A\n  def [](i)\n  end\n  def größe?\n  end\nend\n")
    casper.write("run", "#!/bin/sh\nstart-all() { :; }\n")
    assert casper.said("outline", name="[]") == "a.rb:2-3 A.[]: def [](i)"
    assert casper.said("outline", name="A#größe?") == "a.rb:4-5 A.größe?: def größe?"
    assert casper.said("outline", name="start-all") == "run:2 start-all()"
    assert casper.said("outline", name="(.*").startswith("no definition")


def test_a_large_tree_fits_the_budget_and_says_what_is_left(casper):
    for number in range(300):
        casper.write(f"src/part{number % 10}/file{number}.py", "def run(): pass\n")
    casper.write("src/part9/last.py", "class Last:\n    def run(): pass\n")
    casper.configure(output_bytes=3000)
    mapped, found = casper.said("outline"), casper.said("outline", name="run")
    assert "src/part9/ (31 files)" in mapped and "301 files left out" in mapped
    assert "more left out" in found and found.endswith("not searched; narrow name, path or glob)")
    assert max(len(mapped), len(found)) < 3000
    assert casper.said("outline", name="Last.run") == "src/part9/last.py:2 Last.run: def run()"


def test_what_cannot_be_outlined_is_named(casper):
    casper.write("huge.py", b"def f(): pass\n" * 800_000)
    casper.write("long.py", "# filler\n" * 40_000 + "def f(): pass\n")
    casper.write("binary.py", b"\0\1\2\3")
    assert "over 10 MB" in casper.failure("outline", path="huge.py")
    assert "is binary" in casper.failure("cat", path="binary.py", symbol="f")
    assert "gone.py" in casper.failure("outline", path="gone.py")
    assert casper.said("outline", name="f").splitlines() == [
        "long.py:40001 def f()",
        "(1 not read, such as: huge.py is over 10 MB, too large to parse; use grep or cat)",
    ]


def test_cat_lists_choices_cuts_a_minified_line_and_points_to_outline(casper):
    casper.write("a.py", MODELS + "pass\n" * 2000)
    casper.write("a.js", "g();" * 400 + "function f(){return 1}" + "g();" * 400)
    assert casper.failure("cat", path="a.py", symbol="load").splitlines()[1:] == [
        "7 Model.load: def load(self)",
        "11 Form.load: def load(self)",
    ]
    assert casper.said("cat", path="a.js", symbol="f").splitlines()[0] == "function f(){return 1}"
    assert "`outline`" in casper.said("cat", path="a.py")


def test_each_way_of_changing_warns_once_and_the_change_stands(casper):
    warning = "(syntax error in a.py at line 2: '(' was never closed; the change stands)"
    assert casper.said("write", path="a.py", contents="\nf(\n").splitlines()[1:] == [warning]
    assert "syntax" not in casper.said("edit", path="a.py", old="f(", new="g(")
    assert "syntax" not in casper.said("edit", path="a.py", old="g(", new="g()")
    assert casper.said("edit", path="a.py", old=")", new="").splitlines()[1:] == [warning]
    assert (casper.cwd / "a.py").read_text() == "\ng(\n"

    new = {"b.json": "{", "c.toml": "[a", "d.yml": "a: [", "e.txt": "(", "f.rs": "fn f() {}"}
    patch = "".join(f"*** Add File: {path}\n+{text}\n" for path, text in new.items())
    said = casper.said("apply", patch=f"*** Begin Patch\n{patch}*** End Patch\n")
    assert [line.split()[3] for line in said.splitlines() if "syntax" in line] == ["b.json", "c.toml", "d.yml"]


def test_a_shell_script_is_read_by_bash_and_never_run(casper):
    casper.env["BASH_ENV"] = str(casper.write("start-up", "touch ran\n"))
    sound = "touch ran\ncase $1 in @(a|b)) echo $((${2:+1} + 0));; esac\n"
    assert "syntax" not in casper.said("write", path="a.sh", contents=sound.replace("\n", "\r\n"))
    assert "syntax error in run at line 3: near" in casper.said("write", path="run", contents="#!/bin/sh\n\nfi\n")
    assert "syntax" not in casper.said("edit", path="run", old="fi", new="done")
    assert "syntax error in a.sh" in casper.said("edit", path="a.sh", old="esac", new="")
    assert "syntax" not in casper.said("write", path="z.sh", contents="#!/bin/zsh\nfor a (b c) echo $a\n")
    assert not (casper.cwd / "ran").exists()


def test_lua_and_python_know_the_same_files(casper):
    casper.plugin("""
local BAD = "<?php : ]] : (\\n]"
casper.tool("knows", { run = function(args)
  local said = {}
  for index, path in ipairs(args.paths) do
    said[index] = tostring(casper.code.outlines(path)) .. (casper.code.warning(path, nil, BAD) and " checks" or "")
  end
  return table.concat(said, ",")
end })""")
    endings = [*BY_ENDING, ".txt", "c", "Makefile"]
    paths = [f"a.py/{'b' if ending[0] == '.' else ''}{ending}" for ending in endings]
    checks = [" checks" * (BY_ENDING.get(ending, "markdown") != "markdown") for ending in endings]
    expected = [str(has_outline(path)).lower() + check for path, check in zip(paths, checks, strict=True)]
    assert casper.said("knows", paths=paths).split(",") == expected


def test_only_a_file_that_is_parsed_costs_an_import(casper):
    def imported(path):
        command = [sys.executable, "-X", "importtime", "-m", "casper_cli", "run"]
        request = '{"tool": "write", "args": {"path": "' + path + '", "contents": "a = 1"}}'
        return subprocess.run(command, input=request, env=casper.env, cwd=casper.cwd, capture_output=True, text=True)

    assert "casper_code.syntax" not in imported("a.txt").stderr
    assert "casper_code.syntax" in imported("a.py").stderr


def test_cat_finds_a_symbol_with_no_path(casper):
    casper.write("app/models.py", MODELS)
    casper.write("README.md", "# Form\n")
    assert (
        casper.said("cat", symbol="Form") == MODELS[MODELS.index("class Form") :] + "(lines 10 to 11 of app/models.py)"
    )
    casper.write("b.js", "function save() {}\n")
    assert "app/models.py:3-5 Model.save: " in (said := casper.failure("cat", symbol="save")) and "b.js:1 " in said
    assert "`path` is required" in casper.failure("cat")


@pytest.mark.parametrize(
    ("path", "text", "name", "row"),
    [
        ("Chip.tsx", "export const Chip = React.forwardRef(\n  (p, r) => <a />\n);\nfunction f() {}", "Chip", "1-3 "),
        ("a.ts", "export const Box = styled.div`\n  top: 0\n`\nfunction f() {}", "Box", "1-3 export const Box"),
        ("a.js", "const Row = memo(forwardRef(function () {}))\nfunction f() {}", "Row", "1 const Row"),
        ("a.js", "const o = {\n  [Symbol.iterator]: function () {},\n}", "o[Symbol.iterator]", " 2 [Symbol.iterator]"),
        ("a.js", "A.prototype[Symbol.iterator] = function () {}", "Symbol.iterator", "1 A.prototype[Symbol.iterator]"),
        ("a.cs", "namespace Shop.Admin;\nclass Cart {}\n", "Shop.Admin.Cart", " 2 class Cart"),
        ("a.php", "<?php\nnamespace A;\nclass C {}\nnamespace B;\nclass C {}\n", "B\\C", " 5 class C"),
        ("A.PY", "def f(): pass\n", "f", "1 def f()"),
        ("README.MD", "# Usage\n", "Usage", "1 # Usage"),
    ],
)
def test_definitions_that_are_easily_missed(casper, path, text, name, row):
    casper.write(path, text)
    assert f"\n {row}" in casper.said("outline")
    assert casper.said("outline", name=name).startswith(f"{path}:{row.split()[0]} ")


def test_edit_with_a_glob_is_one_change_to_every_file_that_has_the_text(casper):
    files = {"a.py": b"f(1)\nf(1)\n", "d/b.py": b"# \xfcber\r\nf(1)\r\n", "d/c.py": b"f( 1 )\n", "e.txt": b"f(1)\n"}
    for path, data in files.items():
        casper.write(path, data)

    def now():
        return {path: (casper.cwd / path).read_bytes() for path in files}

    assert "needs all=true" in casper.failure("edit", glob="*.py", old="f(1)", new="g")
    assert "d/b.py may be Latin-1" in casper.failure("edit", glob="*.py", all=True, old="f(1)", new="é")
    edits = [{"old": "f(1)", "new": "g"}, {"old": "absent", "new": ""}]
    assert "none of the files has 'absent'" in casper.failure("edit", glob="*.py", all=True, edits=edits)
    assert now() == files
    said = casper.said("edit", glob="*.py", all=True, old="f(1)\n", new="g(\n")
    assert said.startswith("edited 2 files: 3 replacements\na.py: 2\nd/b.py: 1\n(syntax error in a.py at line")
    assert now() == files | {"a.py": b"g(\ng(\n", "d/b.py": b"# \xfcber\r\ng(\r\n"}
    casper.said("undo")
    assert now() == files
    casper.write(".magi.lua", "f(1)\n")
    casper.configure(literal_paths=True)
    assert "nothing was changed: this would touch" in casper.failure("edit", glob="*", all=True, old="f(1)", new="g")
