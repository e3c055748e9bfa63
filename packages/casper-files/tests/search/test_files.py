import gzip
import os
import random
import shutil
import subprocess

import pytest

from casper_files.search import matcher
from casper_files.search.find import find
from casper_files.search.glob.matcher import Glob
from casper_files.search.grep import grep

DIRECTORIES = ["src", "lib", ".hid", "a b"]
NAMES = ["a.py", "b.c", ".env", "é.py", "x.log", "-n", "a.o", "*.{o,a}", "[id]", "d1 ", "#x", "!x"]
RULES = ["*", "*.log", "!x.log", "/a.py", "lib/", "/src", "!src/", "src/*.c", "**/lib/a.py", "src/lib/", "!*.py", ".*"]
RULES += [
    "*.{o,a}",
    "[id]",
    r"\[id]",
    "[!a].?",
    "d[[:digit:]]\\ ",
    "b.c  ",
    r"\#x",
    r"\!x",
    "#x",
    "[",
    "lib/**",
    "a.o\\",
]
RULES += ["# g\udce9n\udce9r\udce9s", "*/", "!*/", "**", "src/**/a.*", "/*/a.py", "*.py\r", "a b/", "s**c", "*.[oc]"]
GLOBS = ["*.py", "*.{c,log}", "src/**", "**/lib/*", "src/lib/*.py", "./*.c", "?.*", "*/*.py", "!*.py"]
INDEX_FORMS = ["--index-version=3", "--index-version=4", "--split-index"]


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_find_lists_what_git_does(project, write, both, program, hashes):
    git, rng = program("git"), random.Random(hashes)
    subprocess.run([git, "init", "-q", f"--object-format={hashes}"], cwd=project, check=True)
    subprocess.run([git, "config", "core.excludesFile", "~/my rules"], cwd=project, check=True)

    def somewhere(name):
        return "/".join([*rng.choices(DIRECTORIES, k=rng.randrange(4)), name])

    for _ in range(30):
        for directory in DIRECTORIES:
            shutil.rmtree(project / directory, ignore_errors=True)
        write({somewhere(rng.choice(NAMES)): "x\n" for _ in range(50)})
        for path in (
            ".gitignore",
            ".git/info/exclude",
            "../my rules",
            somewhere(".gitignore"),
            somewhere(".gitignore"),
        ):
            rules = rng.choice(["", "", "\ufeff"]) + "\n".join(rng.sample(RULES, rng.randrange(4))) + "\n"
            write({path: os.fsencode(rules)})
        write({"src/real": "x\n"})
        (project / "src/link.py").symlink_to(rng.choice(["real", "..", "gone"]))
        (project / ".git/index").unlink(missing_ok=True)
        files = [str(path) for directory in DIRECTORIES for path in sorted((project / directory).rglob("*.*"))]
        add = [git, "--literal-pathspecs", "add", "-f", *rng.choice([[], ["-N"]]), "--"]
        subprocess.run(add + rng.sample([file for file in files if os.path.isfile(file)], 3), cwd=project, check=True)
        subprocess.run([git, "update-index", rng.choice(INDEX_FORMS)], cwd=project, check=True)
        listed = subprocess.check_output([git, "ls-files", "-coz", "--exclude-standard"], cwd=project, text=True)
        expected = sorted(listed.split("\0")[:-1])

        assert both(find)["paths"] == expected
        glob = rng.choice(GLOBS)
        matched = list(filter(Glob(glob).matches, expected))
        assert both(find, glob)["paths"] == matched, glob
        regular = [path for path in matched if (project / path).is_file() and (project / path).read_bytes()]
        assert both(grep, "", glob=glob, files_only=True)["paths"] == regular, glob
        ignored = subprocess.run([git, "check-ignore", "-q", "--no-index", "src"], cwd=project).returncode == 0
        if not ignored and (inside := [path for path in expected if path.startswith("src/")]):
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


def test_a_linked_work_tree_has_its_own_index_and_shares_the_rest(project, write, both, program):
    def git(*argv, cwd=project):
        subprocess.run([program("git"), "-c", "user.name=a", "-c", "user.email=a@b", *argv], cwd=cwd, check=True)

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "first")
    git("worktree", "add", "-q", "../linked")
    git("config", "include.path", "more")
    write({".git/more": '[Core]\n\texcludesFile = "~/a;b" ; why\n', "../a;b": "*.o", ".git/info/exclude": "*.a"})
    write({f"../linked/{name}": "" for name in ("kept.o", "x.o", "x.a", "x.c")})
    git("add", "-f", "kept.o", cwd=project.parent / "linked")
    assert both(find, cwd=project.parent / "linked")["paths"] == ["kept.o", "x.c"]


def test_a_damaged_index_tracks_nothing(write, both):
    write({".git/index": b"DIRC\0\0\0\2\xff\xff\xff\xffa.o", ".gitignore": "*.o", "a.o": "", "b.c": ""})
    assert both(find, "?.?")["paths"] == ["b.c"]


def test_ignored_paths_are_mentioned_only_if_there_are_some(write, both):
    write({".gitignore": "*.o", "a/b/c/d.txt": ""})
    assert not both(find, "*.o")["skipped_ignored"]
    write({"a/b/c/d.o": ""})
    assert both(find, "*.o")["skipped_ignored"]


def test_work_that_is_shared_between_cores_loses_nothing(project, write, both, monkeypatch):
    monkeypatch.setattr(matcher, "BATCH_BYTES", 2000)
    names = [f"d{number:03}/f" for number in range(300)]
    write({name: f"hit {name}\n" * (1 + index % 3) for index, name in enumerate(names)})
    write({f"d{number}/z.gz": gzip.compress(b"x") for number in range(100, 300, 10)})
    for number in range(100, 300, 10):
        (project / f"d{number}/out").symlink_to(__file__)
    found = both(grep, "hit", limit=1000)
    assert found["counts"] == [{"path": name, "matches": 1 + index % 3} for index, name in enumerate(names)]
    assert [line["text"] for line in found["lines"]] == [f"hit {line['path']}" for line in found["lines"]]
    assert (len(found["lines"]), found["unreadable"]) == (600, 20)
    nothing = both(grep, "HIT d29", explain=True)
    assert (nothing["searched"], nothing["skipped_binary"]) == (300, True)
    assert nothing["hints"] == ["ignore_case=true would match d290/f:1:hit d290/f"]
    assert both(grep, "absent", explain=True)["hints"][0].startswith("d100/z.gz and 19 more are compressed")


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
    assert both(grep, "x")["problems"] == found["problems"]


@pytest.fixture
def git(project, program):
    def git(*argv, cwd=project):
        options = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        return subprocess.check_output([program("git"), *options, *argv], cwd=cwd, text=True, stderr=subprocess.DEVNULL)

    git("init", "-q", "-b", "topic/one")
    git.listed = lambda: sorted(git("ls-files", "-coz", "--exclude-standard").split("\0")[:-1])
    return git


def test_a_submodule_in_an_ignored_directory_is_searched(project, write, both, git):
    write({".gitignore": "vendor/", "vendor/x/in": "word", "vendor/x/.gitignore": "out", "vendor/x/out": "word"})
    write({"vendor/y/out": "word"})
    for argv in (["init", "-q"], ["add", "."], ["commit", "-qm", "a"]):
        git(*argv, cwd=project / "vendor/x")
    git("add", "-f", "vendor/x")
    assert both(grep, "word", files_only=True)["paths"] == ["vendor/x/in"]


@pytest.mark.parametrize("offsets", ["false", "true"])
def test_a_split_index_may_have_other_extensions_first_and_delete_entries(write, both, git, offsets):
    write({".gitignore": "*.o"} | {f"{number:03}.o": "" for number in range(300)})
    for key, value in {
        "splitIndex.maxPercentChange": "100",
        "index.recordOffsetTable": offsets,
        "index.threads": "2",
    }.items():
        git("config", key, value)
    git("add", "-f", ".")
    git("update-index", "--split-index")
    write({"new.o": "", "005.o": "changed"})
    git("add", "-f", "new.o", "005.o")
    git("rm", "-q", "--cached", "001.o", "299.o", *(f"{number:03}.o" for number in range(60, 200)))
    assert both(find)["paths"] == git.listed()


def test_an_empty_git_directory_makes_no_repository(project, write, both, git):
    write({".gitignore": "*.o", "sub/tracked.o": "", "sub/other.o": ""})
    git("add", "-f", "sub/tracked.o")
    (project / "sub/.git").mkdir()
    assert both(find)["paths"] == git.listed() == [".gitignore", "sub/tracked.o"]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        *((f"gitdir:{pattern}", True) for pattern in ("~/project/", "project/", "~/", "proj*/.git")),
        *((f"gitdir:{pattern}", False) for pattern in ("~/other/", "PROJECT/", "project", "./")),
        ("gitdir/i:PROJECT/", True),
        ("onbranch:topic/", True),
        ("onbranch:one", False),
        ("hasconfig:remote.*.url:https://example.org/**", True),
        ("hasconfig:remote.*.url:https://example.org/*", False),
    ],
)
def test_a_conditional_include_counts_when_it_does_for_git(write, both, git, condition, holds):
    write({"../git/config": f'[includeIf "{condition}"]\npath = more', "../git/more": "[core]\nexcludesFile = ~/rules"})
    write({"../rules": "a", "a": "", "b": ""})
    git("remote", "add", "origin", "https://example.org/team/project")
    assert both(find)["paths"] == git.listed() == (["b"] if holds else ["a", "b"])


def test_sets_in_ignore_rules_are_read_as_git_reads_them(write, both, git):
    rng = random.Random(1)
    members = [
        *"a]-!^[",
        "+-0",
        "Z-a",
        r"\]",
        r"\\",
        r"\-",
        "[:punct:]",
        "[:graph:]",
        "[:cntrl:]",
        "[:print:]",
        "[:no:]",
    ]
    write({f"x{character}": "" for character in "aZ0]-!^[\\.,:_~ \x01"})
    for _ in range(60):
        write({".gitignore": (rule := f"x[{''.join(rng.choices(members, k=rng.randint(1, 3)))}]")})
        assert both(find)["paths"] == git.listed(), rule
