import json
import os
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
    assert grep("three") == "no matches"


def test_a_large_tree_says_what_ripgrep_passed_over(casper):
    program("rg")
    for number in range(5001):
        (casper.cwd / str(number)).touch()
    casper.write("deep/plain", "needle\n")
    casper.write("deep/wide", "needle\n".encode("utf-32"))
    found, remark = casper.said("grep", pattern="needle").split("\n")
    assert found == "deep/plain:1:needle"
    assert "files with zero bytes are not searched; narrow path" in remark
    assert "deep/wide:1:needle" in casper.said("grep", pattern="needle", path="deep")


def test_context(casper, grep):
    casper.write("f", "".join(f"{number}\n" for number in range(1, 10)))
    assert grep("[139]", context=1).split() == ["f:1:1", "f-2-2", "f:3:3", "f-4-4", "--", "f-8-8", "f:9:9"]


def test_the_limit_is_over_all_files(casper, grep):
    for name in "abc":
        casper.write(name, "x\n" * 150)
    *lines, footer = grep("x").split("\n")
    assert (len(lines), lines[-1]) == (200, "b:50:x")
    assert footer.startswith("(200 of 450 matches in 3 files; raise limit")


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
    assert grep("x") == "no matches\n(binary files were not searched)"
    assert "named pipe" in casper.failure("grep", pattern="x", path="p")
    assert "binary" in casper.failure("grep", pattern="x", path="binary")


def test_the_users_ripgrep_configuration_is_ignored(casper, grep):
    casper.env["RIPGREP_CONFIG_PATH"] = str(casper.write(casper.home / "rgrc", "--invert-match\n"))
    casper.write("f", "a\nb\n")
    assert grep("a") == "f:1:a"


def test_a_broken_ripgrep_gives_way_to_the_built_in_search(casper):
    fake_ripgrep(casper, "raise SystemExit(127)")
    casper.write("f", "a\n")
    assert (casper.said("grep", pattern="a"), casper.said("find")) == ("f:1:a", "f")


@pytest.mark.parametrize("end", ["deadline", "kill"])
def test_ripgrep_does_not_outlive_the_call(casper, end):
    fake_ripgrep(casper, "import os, time\nos.symlink(str(os.getpid()), 'pid')\ntime.sleep(200)")
    casper.plugin("""casper.tool("slow", { run = function(args)
      return tostring(casper.fs.grep("x", { seconds = args.seconds }).timed_out)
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
