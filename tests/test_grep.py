import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys

import pytest

from support.world import alive, eventually, program


@pytest.fixture(params=["ripgrep", "built-in"])
def grep(request, casper):
    if request.param == "ripgrep":
        program("rg")
    else:
        casper.env["PATH"] = ""
    return lambda pattern, **args: casper.said("grep", pattern=pattern, **args)


def fake_ripgrep(casper, source):
    casper.write(casper.home / "rg", f"#!{sys.executable}\n{source}").chmod(0o755)
    casper.env["PATH"] = str(casper.home)


def test_matches_come_in_order_of_path_and_line(casper, grep):
    casper.write("b", "one\nTwo\ntwo --x\r\n")
    casper.write("a/c", "t.o\n")
    assert grep("t.o") == "a/c:1:t.o\nb:3:two --x"
    assert grep("t.o", literal=True) == grep("t", path="a") == grep("t", path="a/c") == "a/c:1:t.o"
    assert grep("^two$", ignore_case=True) == "b:2:Two"
    assert grep("--x$") == "b:3:two --x"
    assert grep("o", files_only=True) == "a/c\nb"
    assert grep("three") == "no matches\n(searched 2 files)"


def test_a_large_tree_is_searched_as_a_small_one_is(casper, grep):
    for number in range(6000):
        (casper.cwd / str(number)).touch()
    casper.write("a/b/.gitignore", "*.log\n")
    files = {"t.log": b"NEEDLE\n", "ignored.log": b"NEEDLE\n", "wide": "NEEDLE\n".encode("utf-32"), "zero": b"NEEDLE\0"}
    for name, data in files.items():
        casper.write(f"a/b/c/{name}", data)
    (casper.cwd / "a/b/c/link").symlink_to("t.log")
    for argv in (["init", "-q"], ["add", "-f", "a/b/c/t.log"]):
        subprocess.run([program("git"), *argv], cwd=casper.cwd, env={"HOME": str(casper.home)}, check=True)
    expected = "a/b/c/link\na/b/c/t.log\na/b/c/wide\na/b/c/zero"
    assert grep("NEEDLE", files_only=True) == casper.said("find", glob="**/c/*") == expected


def test_context(casper, grep):
    casper.write("f", "".join(f"{number}\n" for number in range(1, 10)))
    assert grep("[139]", context=1).split() == ["f:1:1", "f-2-2", "f:3:3", "f-4-4", "--", "f-8-8", "f:9:9"]


def test_the_limit_is_over_all_files(casper, grep):
    for name in "abc":
        casper.write(name, "x\n" * 150)
    *lines, footer, rest = grep("x").split("\n")
    assert (len(lines), lines[-1]) == (200, "b:50:x")
    assert footer.startswith("(200 of 450 matches in 3 files; raise limit")
    assert rest == "(matches not shown, as file:count: c:150, b:100)"


def test_a_long_line_is_cut_around_its_match(casper, grep):
    casper.write("f", "x" * 3_000_000 + "NEEDLE")
    line, footer = grep("NEEDLE").split("\n")
    assert line == "f:1:…" + "x" * 394 + "NEEDLE"
    assert footer.endswith("path=f offset=1 column=2999607)")
    assert line.endswith("…" + casper.said("cat", path="f", column=2_999_607))


def test_other_encodings_are_searched_and_named(casper, grep):
    casper.write("wide", b"\xff\xfeh\0i\0\n\0")
    casper.write("old", b"hi \xfcber\n")
    assert grep("hi") == "old:1:hi über\nwide:1:hi\n(old is Latin-1, guessed; wide is UTF-16LE)"


def test_pipes_and_binary_files_are_skipped(casper, grep):
    os.mkfifo(casper.cwd / "p")
    casper.write("binary", b"x\0")
    assert grep("x") == "no matches\n(binary files were not searched)\n(searched 0 files)"
    assert "named pipe" in casper.failure("grep", pattern="x", path="p")
    assert "binary" in casper.failure("grep", pattern="x", path="binary")


def test_the_users_ripgrep_configuration_is_ignored(casper, grep):
    casper.env["RIPGREP_CONFIG_PATH"] = str(casper.write(casper.home / "rgrc", "--invert-match\n"))
    casper.write("f", "a\nb\n")
    assert grep("a") == "f:1:a"


def test_a_broken_ripgrep_gives_way_to_the_built_in_search(casper):
    fake_ripgrep(casper, "raise SystemExit(127)")
    casper.write("f", "a\n" + "filler\n" * 1_300_000)
    assert casper.said("grep", pattern="a") == "f:1:a"


@pytest.mark.parametrize("end", ["deadline", "kill"])
def test_ripgrep_does_not_outlive_the_call(casper, end):
    fake_ripgrep(casper, "import os, time\nos.symlink(str(os.getpid()), 'pid')\ntime.sleep(200)")
    casper.write("f", "b" + "a" * 100 + "\n" + "a" * 100 + "cb")  # too slow to do without it
    casper.plugin("""casper.tool("slow", { run = function(args)
      return tostring(casper.fs.grep("^(a+)+b", { seconds = args.seconds }).timed_out)
    end })""")
    with casper.start("run") as process:
        process.stdin.write(json.dumps({"tool": "slow", "args": {"seconds": 3 if end == "deadline" else 100}}).encode())
        process.stdin.close()
        eventually((casper.cwd / "pid").is_symlink)
        if end == "kill":
            process.kill()
        else:
            assert b'"said":"true"' in process.stdout.read()
    eventually(lambda: not alive(os.readlink(casper.cwd / "pid")))


def test_a_pattern_beyond_ascii_matches_in_8_bit_files_too(casper, grep):
    casper.write("new", "über\n")
    casper.write("old", "über\n".encode("latin-1"))
    assert grep("über") == "new:1:über\nold:1:über\n(old is Latin-1, guessed)"


def test_a_link_to_a_file_is_searched_unless_it_leads_outside(casper, grep):
    (casper.cwd / "in.txt").symlink_to(casper.write("real", "x\n"))
    assert grep("x", glob="*.txt") == "in.txt:1:x"
    (casper.cwd / "out.txt").symlink_to(casper.write(casper.home / "private", "x\n"))
    remark = "(could not read 1 path: out.txt: it is a link that leads outside the search; give it as path)"
    assert grep("x", glob="*.txt") == f"in.txt:1:x\n{remark}"
    (casper.cwd / "twice").symlink_to("out.txt")
    assert "twice: it is a link that leads outside" in grep("x", glob="tw*")
    assert grep("x", path="out.txt") == "out.txt:1:x"


@pytest.mark.parametrize("context", [0, 2, 9000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_matches_far_into_a_large_file_have_their_own_lines(casper, grep, context, encoding):
    hits = (1, 20_000, 20_003, 60_000)
    lines = [f"{'hit' if number in hits else 'é'} {number}" for number in range(1, 60_001)]
    casper.write("big", "\r\n".join(lines).encode(encoding))
    casper.configure(output_bytes=1 << 22, paint=False)
    said = [line for line in grep("hit", context=context).splitlines() if line.startswith("big")]
    near = [n for n in range(1, 60_001) if any(abs(n - hit) <= context for hit in hits)]
    assert said == [f"big{':' if n in hits else '-'}{n}{':' if n in hits else '-'}{lines[n - 1]}" for n in near]


def test_before_and_after_overrule_context(casper, grep):
    casper.write("f", "1\n2\n3\n4\n5\n")
    assert grep("3", before=1).split() == ["f-2-2", "f:3:3"]
    assert grep("3", after=2, context=1).split() == ["f-2-2", "f:3:3", "f-4-4", "f-5-5"]


def test_empty_arguments_are_absent(casper, grep):
    casper.write("f", "1\n2\n")
    empty = {"path": "", "glob": "", "encoding": "", "limit": 0, "before": 0, "after": 0}
    assert grep("2", context=1, **empty) == "f-1-1\nf:2:2"
    assert casper.said("find", path="", glob="", limit=0) == "f"


def test_a_multiline_match_counts_once(casper, grep):
    casper.write("f", "a(\n  1)\na(\n  2)\n")
    assert "multiline=true" in casper.failure("grep", pattern=r"a\(\n")
    assert grep(r"a\([^)]*\)", multiline=True, limit=1).split("\n") == [
        "f:1:a(",
        "f:2:  1)",
        "(1 of 2 matches in 1 file; raise limit, or narrow the search)",
        "(matches not shown, as file:count: f:1)",
    ]


def test_count(casper, grep):
    for name, lines in {"a": 1, "b": 2, "c": 300, "d": 0}.items():
        casper.write(name, "x x\n" * lines)
    assert grep("x", count=True) == "a:1\nb:2\nc:300\n(303 matches in 3 files)"
    assert grep("x", count=True, limit=1).endswith("glob)\n(matches not shown, as file:count: c:300, b:2)")


def test_group_names_each_path_once_and_is_the_default_when_compact(casper, grep):
    casper.write("a", "x\n2\n3\nx\n")
    casper.write("b", "x\n")
    plain = grep("x")
    assert grep("x", group=True, after=1) == "a\n1:x\n2-2\n--\n4:x\n\nb\n1:x"
    casper.configure(compact=True)
    assert (grep("x"), grep("x", group=False)) == ("a\n1:x\n4:x\n\nb\n1:x", plain)


def test_a_cut_names_the_files_with_most_of_the_rest(casper, grep):
    for number in range(10, 40):
        casper.write(f"f{number}", "x\n" * number)
    named = ", ".join(f"f{number}:{number}" for number in range(39, 31, -1))
    assert grep("x", limit=10).endswith(f"(matches not shown, as file:count: {named} and 21 more files)")


@pytest.mark.parametrize("args", [{}, {"before": 2}, {"group": False}, {"count": True}, {"files_only": True}, None])
def test_a_compact_reply_stops_by_itself(casper, args):
    for number in range(150):
        casper.write(f"{'é' * 20}{number:03}", "one\ntwo\nhit\n")

    def said():
        return casper.said("find") if args is None else casper.said("grep", pattern="hit", **args)

    casper.configure(compact=True, output_bytes=100_000)
    whole = said()
    casper.configure(compact=True, output_bytes=3000)
    shown, _, notes = (cut := said()).partition("\n(")
    assert 2500 < len(cut.encode()) <= 3000
    assert whole.startswith(shown + "\n") and not shown.endswith(("one", "two"))
    assert f"{shown.count('é' * 20)} of 150" in notes and "raise limit" not in notes


@pytest.mark.parametrize(
    ("pattern", "args", "hint"),
    [
        ("load(1)", {}, "literal=true would match f:1:load(1)"),
        ("items[0]", {}, "literal=true would match f:3:x =\titems[0]"),
        (r"load\|save", {}, "pattern=load|save would match f:1:load(1)"),
        (r"\(un\)\?save", {}, "pattern=(un)?save would match f:2:save"),
        ("lo.d|save", {"literal": True}, "literal=false would match f:1:load(1)"),
        ("LOAD(1)", {}, "literal=true ignore_case=true would match f:1:load(1)"),
        ("SAVE", {}, "ignore_case=true would match f:2:save"),
        ("x = items", {}, "the spaces differ; pattern=x\\s*=\\s*items would match f:3:x =\titems[0]"),
        ("d.*save", {"multiline": True}, "a dot stops at a line's end; pattern=(?s)d.*save would match f:1:load(1)"),
        ("café", {}, "the Unicode form differs; pattern=cafe\\x{301} would match f:4:cafe\u0301"),
        (
            'say("é")',
            {"literal": True},
            r'JSON escapes it; pattern=say\(\\"é\\"\) literal=false would match f:5:say(\"é\")',
        ),
        ("größe", {}, r"JSON escapes it; pattern=gr\\u00f6\\u00dfe would match f:6:gr\u00f6\u00dfe"),
        ("[ÿ]", {}, None),
        ("item[ ]", {}, None),
        (r"absent\|", {}, None),
    ],
)
def test_an_empty_result_says_what_nearly_matched(casper, grep, pattern, args, hint):
    casper.write("f", 'load(1)\nsave\nx =\titems[0]\ncafe\u0301\nsay(\\"é\\")\ngr\\u00f6\\u00dfe\n')
    assert grep(pattern, **args) == "no matches\n(searched 1 file)" + (f"\n({hint})" if hint else "")


def test_an_empty_result_says_what_was_searched(casper, grep):
    casper.write("src/app/a.py", "x\n")
    assert grep("y", path="src", glob="*.py") == "no matches\n(searched 1 file matching *.py in src)"
    assert grep("x", glob="app/*.py").split("\n")[1:] == [
        "(searched 0 files matching app/*.py)",
        "(glob=**/app/*.py would match src/app/a.py)",
    ]


@pytest.mark.parametrize(
    ("ending", "module", "tool"), [("gz", gzip, "gzip"), ("bz2", bz2, "bzip2"), ("xz", lzma, "xz")]
)
def test_a_compressed_file_comes_with_a_command_that_works(casper, ending, module, tool):
    program(tool)
    casper.write(name := f"it's a.log.{ending}", module.compress(b"one\nNEEDLE\n"))
    for said in (casper.failure("grep", pattern="NEEDLE", path=name), casper.said("grep", pattern="NEEDLE")):
        command = said.split("`")[-2].replace("PATTERN", "NEEDLE")
        assert subprocess.check_output(command, shell=True, cwd=casper.cwd) == b"2:NEEDLE\n"


JAPANESE = "// 設定ファイルを読み込んで、結果を画面に表示します。"
RUSSIAN = "Программа читает файл настроек и выводит результат на экран."


@pytest.mark.parametrize(("line", "word", "name"), [(JAPANESE, "画面", "Shift-JIS"), (RUSSIAN, "файл", "KOI8-R")])
def test_a_word_is_found_in_a_code_page(casper, grep, line, word, name):
    casper.write("d/f", f"{line}\nint n;\n".encode(name))
    assert grep(word) == grep(word, path="d/f") == f"d/f:1:{line}\n(d/f is {name}, guessed)"
    assert grep(word, encoding=name) == f"d/f:1:{line}\n(d/f is {name})"
    assert grep(word, encoding="latin-1").startswith("no matches")
    assert grep(r"\\").startswith("no matches")  # the second byte of 表 is a backslash
    assert "klingon" in casper.failure("grep", pattern=word, encoding="klingon")


def test_a_huge_line_costs_a_few_times_its_size(casper, grep):
    casper.write("f", "x" * 40_000_000)
    # Through a small process, since a child's peak starts at the size of whatever forked it.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    argv = [sys.executable, "-c", measure, casper.exe, "run", "grep", "pattern=x"]
    reply, peak = subprocess.check_output(argv, env=casper.env, cwd=casper.cwd).splitlines()
    assert b"f:1:xxx" in reply and int(peak) < 300_000


@pytest.mark.parametrize("where", [{"path": "../home/other"}, {"glob": "../home/other/*.py"}])
def test_a_directory_that_the_jail_denies_is_a_failure(casper, where):
    casper.write(casper.home / "other/a.py", "word\n")
    assert "a.py:1:word" in casper.said("grep", pattern="word", **where)
    casper.env["CASPER_JAIL"] = "1"
    assert "no matches" not in casper.failure("grep", pattern="word", **where)
    assert "no files" not in casper.failure("find", **{"glob": "*.py", **where})


@pytest.mark.parametrize("profile", ["1", '{"reach":"allowed"}'])
@pytest.mark.parametrize("linked", [False, True])
def test_a_jail_in_a_subfolder_keeps_the_repositorys_rules(casper, profile, linked):
    for path in ("apps/web/a.log", "apps/web/tracked.log", "apps/web/b.tmp", "apps/web/c"):
        casper.write(path, "word\n")
    casper.write(".gitignore", "*.log\n")
    for argv in (["init", "-q"], ["add", "-f", "apps/web/tracked.log"]):
        subprocess.run([program("git"), *argv], cwd=casper.cwd, env=casper.env, check=True)
    casper.write(".git/info/exclude", "*.tmp\n")
    if linked:
        (casper.cwd / ".git").symlink_to((casper.cwd / ".git").rename(casper.root / "moved.git"))
    casper.env["CASPER_JAIL"] = profile
    found = casper.call("grep", {"pattern": "word", "files_only": True}, cwd=str(casper.cwd / "apps/web"))
    assert found["said"] == "c\ntracked.log"
