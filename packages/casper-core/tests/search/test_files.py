import os
import random
import shutil
import subprocess

from casper_core.search import survey
from casper_core.search.find import find
from casper_core.search.glob import Glob
from casper_core.search.grep import grep

DIRECTORIES = ["src", "lib", ".hid", "a b"]
NAMES = ["a.py", "b.c", ".env", "é.py", "x.log", "-n"]
RULES = ["*", "*.log", "!x.log", "/a.py", "lib/", "/src", "!src/", "src/*.c", "**/lib/a.py", "src/lib/", "!*.py", ".*"]
GLOBS = ["*.py", "*.{c,log}", "src/**", "**/lib/*", "src/lib/*.py", "./*.c", "?.*", "*/*.py", "!*.py"]


def test_find_lists_what_git_does(project, write, both, program):
    git, rng = program("git"), random.Random(4)
    subprocess.run([git, "init", "-q"], cwd=project, check=True)

    def somewhere(name):
        return "/".join([*rng.choices(DIRECTORIES, k=rng.randrange(4)), name])

    for _ in range(40):
        for directory in DIRECTORIES:
            shutil.rmtree(project / directory, ignore_errors=True)
        write({somewhere(rng.choice(NAMES)): "x\n" for _ in range(50)})
        for path in (".gitignore", ".git/info/exclude", somewhere(".gitignore"), somewhere(".gitignore")):
            write({path: "\n".join(rng.sample(RULES, rng.randrange(3))) + "\n"})
        write({"src/real": "x\n"})
        (project / "src/link.py").symlink_to(rng.choice(["real", "..", "gone"]))
        listed = subprocess.check_output([git, "ls-files", "-coz", "--exclude-standard"], cwd=project, text=True)
        expected = sorted(listed.split("\0")[:-1])

        assert both(find)["paths"] == expected
        glob = rng.choice(GLOBS)
        matched = list(filter(Glob(glob).matches, expected))
        assert both(find, glob)["paths"] == matched, glob
        regular = [path for path in matched if not (project / path).is_symlink() and (project / path).read_text()]
        assert both(grep, "", glob=glob, files_only=True)["paths"] == regular, glob
        if inside := [path for path in expected if path.startswith("src/")]:
            assert both(find, path="src")["paths"] == inside


def test_ignore_files_count_outside_a_repository_too(write, both):
    write({".gitignore": "a", ".ignore": "b", "d/.rgignore": "c", "d/a": "", "d/b": "", "d/c": "", "d/e": ""})
    assert both(find, "?")["paths"] == ["d/e"]
    assert both(find, "?", ignored=True)["paths"] == ["d/a", "d/b", "d/c", "d/e"]


def test_the_global_ignore_file_counts_in_a_repository(write, both):
    write({"../git/ignore": "a", "a": "", "b": ""})
    assert both(find)["paths"] == ["a", "b"]
    write({".git/HEAD": ""})
    assert both(find)["paths"] == ["b"]


def test_names_need_not_be_utf_8_or_one_line(write, both):
    names = ["a\nb", "d/e/f", "d/\udcfe/in", "x\udcff"]
    write(dict.fromkeys(names, "x"))
    assert both(find)["paths"] == names
    assert both(find, path="d/\ufffd")["paths"] == ["d/\udcfe/in"]
    assert [line["path"] for line in both(grep, "x")["lines"]] == names


def test_a_limit_keeps_the_first_and_counts_all(write, both):
    names = [f"{number:03}" for number in range(100)]
    write(dict.fromkeys(names, ""))
    found = both(find, limit=7)
    assert (found["paths"], found["total"]) == (names[:7], 100)


def test_paths_can_be_used_from_cwd(project, write, both):
    write({"a/f.c": "", "b/g.c": ""})
    here = project / "a"
    (project / "link").symlink_to("a")
    assert both(find, path=str(here))["paths"] == ["a/f.c"]
    assert both(find, "a/*.c", path="a")["paths"] == ["a/f.c"]
    assert both(find, f"{project}/*/*.c")["paths"] == ["a/f.c", "b/g.c"]
    assert both(find, path="link")["paths"] == ["link/f.c"]
    assert both(find, path="..", glob="*.c", cwd=here)["paths"] == ["../a/f.c", "../b/g.c"]
    assert both(find, "../b/*.c", cwd=project / "link")["paths"] == ["../b/g.c"]
    assert both(find, path=str(project / "b"), cwd=here)["paths"] == [f"{project}/b/g.c"]


def test_a_tree_too_large_to_survey_is_assumed_to_hide_something(write, both, monkeypatch):
    write({".gitignore": "*.o", "a/b/c/d.txt": ""})
    assert not both(find, "*.o")["skipped_ignored"]
    monkeypatch.setattr(survey, "MOST_ENTRIES", 1)
    assert both(find, "*.o")["skipped_ignored"]


def test_what_cannot_be_read_is_reported(project, write, both):
    write({"open": "x"})
    directory = os.open(project, os.O_RDONLY)
    for _ in range(25):  # too deep to open by name, even for root
        os.mkdir("d" * 200, dir_fd=directory)
        parent, directory = directory, os.open("d" * 200, os.O_RDONLY, dir_fd=directory)
        os.close(parent)
    os.close(directory)
    for ignored in (False, True):
        found = both(find, ignored=ignored)
        assert (found["paths"], found["unreadable"]) == (["open"], 1)
        assert found["problems"][0].endswith("d: File name too long")
