import os
import subprocess

import pytest

from support.world import program

IGNORED = "no matches\n(ignored paths were skipped; set ignored=true to include them)"


@pytest.fixture(autouse=True, params=["ripgrep", "built-in"])
def engine(request, casper):
    if request.param == "ripgrep":
        program("rg")
    else:
        casper.env["PATH"] = ""


def tree(casper, *paths):
    for path in paths:
        casper.write(path, "x\n")


def git(directory, *argv):
    env = {"HOME": str(directory), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output([program("git"), *argv], cwd=directory, env=env, text=True).strip()


def test_find_and_grep_read_globs_alike(casper):
    tree(casper, "src/a.py", "src/x/b.py", "src/c.md")
    both = "src/a.py\nsrc/x/b.py"
    for glob, expected in {"src/**/*.py": both, "./src/*.py": "src/a.py", "*.{py,c}": both}.items():
        assert casper.said("find", glob=glob) == expected
        assert casper.said("grep", pattern="x", glob=glob, files_only=True) == expected
    assert casper.said("find", glob="*.rs") == "no matches\n(searched 3 names)"
    assert casper.said("find", glob="src") == casper.said("find", glob="src/") == casper.said("find")


def test_ignore_rules_do_not_leak(casper):
    tree(casper, "cache/blob", "lib/k.txt")
    casper.write("cache/.gitignore", "*")
    git(casper.cwd, "init", "-q")
    assert casper.said("find") == git(casper.cwd, "ls-files", "-co", "--exclude-standard") == "lib/k.txt"

    casper.write(".gitignore", "*")
    child = casper.cwd / "lib"
    git(child, "init", "-q")
    assert casper.call("find", cwd=str(child))["said"] == git(child, "ls-files", "-co", "--exclude-standard") == "k.txt"


def test_hidden_and_ignored_files_are_not_reported_as_absent(casper):
    tree(casper, ".github/ci.yml", "dist/o.js")
    casper.write(".gitignore", "dist/\n")
    assert casper.said("find", glob="**/*.yml") == ".github/ci.yml"
    assert casper.said("find", glob="dist/o.js") == casper.said("find", path="dist") == "dist/o.js"
    assert casper.said("find", glob="*.js") == casper.said("find", glob="dist/*.js") == f"{IGNORED}\n(searched 2 names)"
    assert casper.said("grep", pattern="x", glob="*.js").startswith(IGNORED)
    assert casper.said("find", glob="*.js", ignored=True) == "dist/o.js"


def test_git_itself_is_never_entered(casper):
    tree(casper, ".git/HEAD", "sub/.git/HEAD", "f")
    assert casper.said("find", ignored=True) == "f"
    for glob in ("HEAD", ".git/*", ".git/HEAD"):
        assert casper.said("find", glob=glob, ignored=True).startswith("no matches")


def test_links_are_listed_and_not_followed(casper):
    tree(casper, "d/f")
    (casper.cwd / "d/up").symlink_to("..")
    assert casper.said("find") == "d/f\nd/up"


def test_a_limit_is_stated(casper):
    tree(casper, "c", "a", "b")
    assert casper.said("find", limit=2) == "a\nb\n(2 of 3 files; raise limit, or narrow path or glob)"


def test_a_jail_keeps_the_search_out_of_home(casper):
    tree(casper, "f", casper.home / "secret")
    (casper.cwd / "out").symlink_to(casper.home)
    casper.env["CASPER_JAIL"] = "1"
    assert casper.said("grep", pattern="x") == "f:1:x"
    for args in ({"path": ".."}, {"path": "out"}, {"glob": "../*/*"}, {"glob": "out/*"}, {"glob": "~/secret"}):
        assert "secret:1:x" not in casper.call("grep", {"pattern": "x", **args})["said"]


def test_with_literal_paths_a_glob_stays_inside_path(casper):
    tree(casper, "src/a.c", "other/b.c", casper.home / "c.c")
    (casper.cwd / "src/out").symlink_to("../other")
    (casper.cwd / "src/link.c").symlink_to("../other/b.c")
    casper.configure(literal_paths=True)
    for glob in ("../other/*.c", f"{casper.cwd}/other/*", "~/*.c", "out/*.c", "out/", "link.c", "../other/b.c"):
        for tool, args in {"find": {}, "grep": {"pattern": "x", "files_only": True}}.items():
            advice = casper.failure(tool, path="src", glob=glob, **args).partition("; send ")[2]
            instead = dict(word.split("=") for word in advice.split() if "=" in word)
            assert casper.said(tool, **instead, **args).endswith(("other/b.c", "/c.c")), glob
    for glob in ("src/a.*", f"{casper.cwd}/src/a.*", "../src/a.*"):
        assert casper.said("find", path="src", glob=glob) == "src/a.c"
    assert "link.c: it is a link that leads outside" in casper.said("grep", pattern="x", path="src")


def test_a_dot_is_the_default_path(casper):
    tree(casper, "f", casper.home / "g")
    for glob in ("*", "~/g", f"{casper.home}/g*", "absent"):
        assert casper.said("find", glob=glob, path=".") == casper.said("find", glob=glob, path="")
    assert casper.said("find", glob="~/g", path=".") == f"{casper.home}/g"


@pytest.mark.parametrize(
    ("glob", "hint"),
    [
        ("**/migrations", "directories: db/migrations/; use glob=**/migrations/**"),
        ("migr*", "directories: db/migrations/; use glob=**/migr*/**"),
        ("migrations/", "directories: db/migrations/; use glob=**/migrations/**"),
        ("migrations/*.sql", "glob=**/migrations/*.sql would match db/migrations/1.sql"),
        ("db/*.sql", "glob=db/**/*.sql would match db/migrations/1.sql"),
        ("*.c, *.sql", "glob={*.c,*.sql} would match db/migrations/1.sql"),
        (".sql", "glob=*.sql* would match db/migrations/1.sql"),
        ("*.SQL", "db/migrations/1.sql differs only in case"),
    ],
)
def test_an_empty_result_says_what_nearly_matched(casper, glob, hint):
    tree(casper, "db/migrations/1.sql")
    said = casper.said("find", glob=glob)
    assert said.startswith("no matches\n(searched 1 name)\n(") and said.endswith(f"{hint})")


def test_a_deep_link_in_a_large_tree_is_listed(casper):
    tree(casper, "z/a/b/real.conf", *(f"a/{number}" for number in range(6000)))
    (casper.cwd / "z/a/b/link.conf").symlink_to("real.conf")
    assert casper.said("find", glob="*.conf") == "z/a/b/link.conf\nz/a/b/real.conf"


@pytest.mark.parametrize("path", [".gitignore", "a/b/.gitignore", "a/.ignore"])
@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")])
def test_an_ignore_file_that_would_never_end_is_passed_over(casper, path, make):
    tree(casper, "a/b/f")
    make(casper.cwd / path)
    remark = f"(could not read 1 path: {path}: it is a pipe or a device, so it gives no rules)"
    assert casper.said("find", glob="f") == casper.said("grep", pattern="x", files_only=True) == f"a/b/f\n{remark}"


def test_an_ordinary_repository_gets_no_remarks_and_runs_none_of_its_programs(casper):
    tree(casper, "src/a.c", "build/a.c", "build/kept.c")
    casper.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rx")
    casper.write(".gitignore", "build/\n")
    git(casper.cwd, "init", "-q")
    git(casper.cwd, "add", "-f", "build/kept.c")
    git(casper.cwd, "config", "core.fsmonitor", ": > ran")
    expected = "build/kept.c\nsrc/a.c"
    assert casper.said("find", glob="*.c") == casper.said("grep", pattern="x", files_only=True) == expected
    assert casper.said("find", glob="build/*.c") == "build/kept.c"
    assert not (casper.cwd / "ran").exists()


def test_a_tree_that_is_shared_between_cores_gives_the_same_answer(casper):
    paths = sorted(f"d{number}/{name}" for number in range(600) for name in ("a.c", "deep/b.c"))
    tree(casper, *paths, "d599/deep/ignored.o")
    casper.write(".gitignore", "*.o\n")
    assert casper.said("find", glob="*.c", limit=2000).splitlines() == paths
    assert casper.said("find", glob="*.c", limit=3).splitlines()[:3] == paths[:3]
    assert "3 of 1200 files" in casper.said("find", glob="*.c", limit=3)
    assert casper.said("find", glob="*.o").startswith(IGNORED)
