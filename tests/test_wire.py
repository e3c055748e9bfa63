"""Replies, verbs and calls, as a harness sees them."""

import json
import os
import subprocess

import cbor2
import pytest

from casper_screen import spawn

ECHO = """
casper.tool("echo", { parameters = { properties = { n = { type = "integer" }, s = { type = "string" } } },
  run = function(args) return casper.json.encode(args) end })
"""


def returning(casper, expression):
    casper.plugin(f'casper.tool("t", {{ run = function(args) return {expression} end }})')
    return casper.call("t")


def test_a_reply_is_compact_and_in_order(casper):
    casper.plugin('casper.tool("hi", { run = function() return "hi" end })')
    assert casper.raw("run", "hi").stdout == b'{"ok":true,"family":1,"n":1,"result":[{"said":"hi"}]}\n'
    refused = casper.raw("zzz")
    assert refused.returncode == 0
    assert (
        refused.stdout == b'{"ok":false,"family":1,"n":0,"result":[],"error":"no such call: zzz","fault":"refused"}\n'
    )
    assert casper.raw("verbs").stdout.startswith(b'{"ok":true,"family":1,"surface":1,"n":')


@pytest.mark.parametrize("verb", ["tools", "needs", "doctor", "client", "zzz"])
def test_cbor_is_the_same_map(casper, verb):
    assert cbor2.loads(casper.raw(verb, "--cbor").stdout) == casper.verb(verb, "--json")


def test_cbor_starts_as_callers_expect(casper):
    assert casper.raw("run", "--cbor", "pwd").stdout.startswith(bytes.fromhex("a4626f6bf5"))


def test_every_listed_verb_answers_at_once(casper):
    rows = casper.verb("verbs")["result"]
    assert {row["door"] for row in rows} == {"cli"} and len(rows) == 16
    for row in rows:
        done = casper.raw(row["verb"])
        assert done.returncode == 0 and b"no such call" not in done.stdout and b"casper failed" not in done.stdout, row


def test_there_is_no_client_library(casper):
    assert "casper run" in casper.verb("client")["error"]
    assert casper.verb("lua-api") == casper.verb("client")


@pytest.mark.parametrize("argv", [[], ["help"], ["-h"], ["--help"], ["run", "--help"]])
def test_usage(casper, argv):
    assert casper.raw(*argv).stdout.startswith(b"usage: casper")


def test_version(casper):
    assert casper.raw("--version").stdout == b"casper 0.2.0\n"


def test_the_ways_to_make_a_call(casper):
    casper.plugin(ECHO)
    call = {"tool": "echo", "args": {"n": 1}, "extra": True}
    for argv, stdin in [
        ([], json.dumps(call).encode()),
        ([], json.dumps(call, indent=1).replace("\n", "\r\n").encode("utf-8-sig")),
        ([], json.dumps(call).encode("utf-16")),
        (["echo"], json.dumps(call).encode()),
        (["echo"], b'{"args":{"n":1}}'),
        (["echo"], b'{"n":1}'),
        (["echo", "n=1"], b"never read"),
    ]:
        assert casper.verb("run", *argv, stdin=stdin)["result"] == [{"said": '{"n":1}'}], (argv, stdin)


@pytest.mark.parametrize(
    "stdin",
    [b"", b"nonsense", b"[]", b"{}", b'{"tool":7}', b'{"tool":"pwd"} x', b"\xff\x00", b'{"tool":"pwd","cwd":3}',
     b'{"tool":"pwd","args":{"n":NaN}}', b'{"tool":"pwd","cwd":"\\u0000"}', b"[" * 100_000,
     b'{"tool":"pwd","args":' + b"[" * 65 + b"]" * 65 + b"}"],
    ids=range(12),
)  # fmt: skip
def test_what_is_not_a_call_is_refused(casper, stdin):
    assert casper.verb("run", stdin=stdin)["error"].startswith("that is not a call: ")


def test_a_huge_call_is_refused(casper):
    assert "64 MiB" in casper.verb("run", stdin=b'{"tool":"pwd","x":"' + b"x" * (65 << 20))["error"]


def test_two_tool_names_and_unknown_tools_are_refused(casper):
    assert "`ls`" in casper.verb("run", "ls", stdin=b'{"tool":"cat"}')["error"]
    assert casper.verb("run", "zzz")["error"] == "no such tool: zzz"
    assert casper.verb("run", stdin=b'{"tool":"\\ud800"}')["error"] == "no such tool: \ufffd"


def test_stdin_need_not_be_closed(casper):
    with casper.start("run") as process:
        process.stdin.write(b'{"tool":"pwd"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["result"] == [{"said": str(casper.cwd)}]


def test_the_model_cannot_answer_its_own_question(casper):
    casper.plugin(ECHO)
    assert casper.said("echo", answered="yes") == "{}"
    assert casper.verb("run", "echo", "answered=yes")["result"] == [{"said": "{}"}]
    assert casper.call("echo", {"answered": "yes"}, answered="no")["said"] == '{"answered":"no"}'


def test_bad_arguments_are_a_failed_result(casper):
    casper.plugin(ECHO)
    assert casper.failure("echo", n="many") == '`n` takes a whole number, not "many"'
    assert "surrogate" in casper.failure("echo", s="\ud800")
    assert "must be an object" in casper.call("echo", [1])["said"]
    assert "not a directory" in casper.call("echo", cwd=str(casper.cwd / "gone"))["said"]


def test_other_spellings_are_taken_and_unknown_names_are_mentioned(casper):
    casper.write("f", "".join(f"{n}\n" for n in range(1, 15)))
    assert casper.said("cat", filePath="f", offset="12", limit=None).startswith("12\n13\n14\n")
    assert "(ignored: `colour`; pwd takes no arguments)" in casper.said("pwd", colour="red")


def test_a_question_suspends_the_call(casper):
    casper.plugin("""casper.tool("t", { run = function(args)
      if args.answered then return "chose " .. args.answered end
      return casper.ask("Go?", { { id = "y", label = "Yes", about = "do it" }, { id = "n" } }, casper.paint.diff("+x"))
    end })""")
    casper.configure(paint=False)
    assert casper.call("t")["shown"] == {
        "shown": "ask",
        "question": "Go?",
        "options": [{"id": "y", "label": "Yes", "about": "do it"}, {"id": "n", "label": "n"}],
        "detail": [[{"role": "added", "text": "+x"}]],
    }
    assert casper.call("t", answered="y") == {"said": "chose y"}


def test_whatever_a_plugin_returns_is_fit_for_a_strict_parser(casper):
    assert returning(casper, "casper.surface{ rows = 16 / 2, about = 'x', tick = 16.0 }")["shown"] == {
        "shown": "surface", "rows": 8, "about": "x", "tick": 16,
    }  # fmt: skip
    assert b'"rows":8,' in casper.raw("run", "t").stdout
    painted = r"{ shown = 'painted', lines = { {}, { { role = 'pink', text = 'a\27b\255' }, { text = 7 } } } }"
    assert returning(casper, rf"{{ said = '\xed\xa0\x80', shown = {painted}, brief = 'b', keep = true }}") == {
        "said": "\ufffd" * 3,
        "shown": {"shown": "painted", "lines": [[], [{"role": "text", "text": "a␛b\ufffd"}, {"text": "7"}]]},
        "brief": "b",
        "keep": True,
    }
    assert returning(casper, "{ said = 1, shown = { shown = 'painted', lines = {} } }")["shown"]["lines"] == []
    assert returning(casper, "nil") == {"said": ""}
    assert returning(casper, "print")["failed"]
    assert returning(casper, "(function() local t = {}; t.back = t; return t end)()")["failed"]


def test_the_cut_keeps_both_ends_and_the_whole_text(casper):
    casper.configure(output_bytes=20)
    said = returning(casper, "string.rep('€', 100)")["said"]
    kept, _, last = said.rpartition("\n")
    assert kept == "€€€\n… 282 bytes dropped, of 300 …\n€€€"
    with open(last.split()[-1]) as whole:
        assert whole.read() == "€" * 100


def test_a_reply_stays_under_16_mib(casper):
    casper.configure(output_bytes=1 << 30)
    casper.plugin("""casper.tool("t", { run = function()
      local lines = {}
      for i = 1, 50000 do lines[i] = { { text = ('"'):rep(500) } } end
      return { said = ("\\1"):rep(20 << 20), shown = { shown = "painted", lines = lines } }
    end })""")
    reply = casper.raw("run", "t").stdout
    (result,) = json.loads(reply)["result"]
    assert len(reply) < 16 << 20 and "bytes dropped" in result["said"]
    assert "of 50000" in result["shown"]["lines"][-1][0]["text"]


def test_nothing_else_reaches_stdout_and_an_unread_stderr_blocks_nothing(casper):
    casper.plugin('casper.tool("t", { run = function() for i = 1, 1e5 do print("noise") end return "ok" end })')
    with casper.start("run", "t", stdin=subprocess.DEVNULL) as process:
        assert json.loads(process.stdout.read())["result"] == [{"said": "ok"}]
        assert process.stderr.read(6) == b"noise\n"


def test_a_reply_that_cannot_be_written_is_status_one(casper):
    with open("/dev/full", "w") as full:
        assert casper.raw("tools", stdout=full).returncode == 1


def test_closed_streams(casper):
    def closing(redirections):
        return subprocess.run(["sh", "-c", f'exec "$0" run pwd {redirections}', casper.exe], env=casper.env, stdout=-1)

    assert json.loads(closing("<&- 2>&-").stdout)["ok"]
    assert closing("<&- >&-").returncode == 1


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_person_gets_text(casper, no_colour):
    with spawn([casper.exe, "tools"], rows=80, env=casper.env | {"NO_COLOR": no_colour}) as tools:
        assert tools.wait(30) == 0
        assert tools.lines()[0].split() == ["name", "needs", "description"]
        assert (tools.snapshot().style_at(1, 0).fg is None) == bool(no_colour)
    with spawn(
        [casper.exe, "run", "shell", r"command=printf 'a\033]0;x\007b'; false"], env=casper.env, cwd=casper.cwd
    ) as run:
        run.wait(30)
        assert run.text() == "ab\n(exit 1)"


@pytest.mark.parametrize("coerce", ["0", "1"])
def test_it_works_without_a_home_or_a_locale(casper, coerce):
    casper.write("é.txt", "é\n")
    bare = {
        "HOME": None,
        "XDG_RUNTIME_DIR": None,
        "LANG": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": coerce,
        "TMPDIR": str(casper.root),
    }
    scratch = {f"XDG_{kind}_HOME": str(casper.root / "none") for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    assert casper.call("cat", {"path": "é.txt"}, env=bare | scratch)["said"] == "é\n"
    said = casper.call("shell", {"command": "cat é.txt; echo $LC_CTYPE; cd /"}, env=bare | scratch)["said"]
    assert said.startswith("é\n\n")
    assert (casper.root / f"casper-{os.geteuid()}").stat().st_mode & 0o777 == 0o700
