"""A caller's own mistakes: arguments that casper lacks, filler, slips of the hand, and calls past a limit."""

import json
import resource
import subprocess

import pytest

from support.world import missing, program


@pytest.mark.parametrize("how", [{"append": True}, {"mode": "append"}, {"mode": "a"}, {"Mode": "APPEND"}])
def test_other_spellings_of_append(casper, how):
    file = casper.write("f", "a\nb\n")
    casper.said("write", path="f", contents="c\n", **how)
    assert file.read_text() == "a\nb\nc\n"


@pytest.mark.parametrize("name", ["cwd", "workdir", "working_directory", "dir_path"])
def test_other_spellings_of_cwd(casper, name):
    top, sub = casper.write("x.o", ""), casper.write("sub/x.o", "")
    casper.said("shell", command="rm x.o", **{name: "sub"})
    assert top.exists() and not sub.exists()


ACTING = {
    "write": {"path": "f", "contents": "new"},
    "edit": {"path": "f", "old": "old", "new": "new"},
    "apply": {"patch": "*** Begin Patch\n*** Delete File: f\n*** End Patch"},
    "shell": {"command": "rm f"},
    "term": {"command": "rm f"},
}


@pytest.mark.parametrize("tool", ACTING)
def test_an_unknown_argument_fails_before_the_tool_acts(casper, tool):
    file = casper.write("f", "old")
    for name, value in {"dry_run": True, "overwrite": False, "mode": "0644", "line": 0}.items():
        said = casper.failure(tool, **ACTING[tool], **{name: value})
        assert f"`{name}`" in said and f"{tool} takes" in said and file.read_text() == "old"
    said = casper.said(tool, **ACTING[tool], description="d", explanation="e", reason="r", env={}, x="", y=None)
    assert "(ignored: `description`" in said and not (file.exists() and file.read_text() == "old")


def test_an_unknown_field_of_an_edit_fails_too(casper):
    file = casper.write("f", "old")
    assert "`edits[0].path`" in casper.failure("edit", path="f", edits=[{"old": "old", "new": "new", "path": "g"}])
    casper.said("edit", path="f", edits=[{"old": "old", "new": "new", "path": "f"}])
    assert file.read_text() == "new"


def test_a_timeout_in_milliseconds(casper):
    assert "timed out after 0.3 s" in casper.failure("shell", command="sleep 60", timeout_ms=300)
    assert "both mean `timeout`" in casper.failure("shell", command="true", timeout_ms=300, timeout=5)


NEEDED = {
    "cat": {"path": "a.py"},
    "grep": {"pattern": "x"},
    "write": {"path": "a.py", "contents": "def x(): 1\n"},
    "edit": {"path": "a.py", "old": "x", "new": "x"},
    "shell": {"command": "echo hi"},
} | {name: {} for name in ("ls", "find", "outline", "job", "term", "hexe", "oslo")}
FILLER = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@pytest.mark.parametrize("tool", NEEDED)
def test_filler_is_taken_as_absent(casper, tool):
    casper.write("a.py", "def x(): 1\n")
    properties = casper.tools()[tool]["parameters"]["properties"]
    filled = {name: FILLER[declared["type"]] for name, declared in properties.items()} | NEEDED[tool]
    assert casper.said(tool, **filled) == casper.said(tool, **NEEDED[tool])


def test_a_misspelt_tool_and_help(casper):
    assert casper.verb("run", "gerp")["error"] == "no such tool: gerp (did you mean grep?)"
    casper.configure(tools={"grep": {"off": True}})
    assert casper.verb("run", "gerp")["error"] == "no such tool: gerp"
    lines = casper.raw("run", "write", "--help").stdout.decode().splitlines()
    assert lines[0].startswith("usage: casper run write")
    assert ["contents", "string", "(required)"] in [line.split()[:3] for line in lines]


def test_doctor_warns_of_a_misspelt_field(casper):
    casper.plugin('casper.tool("t", { descripton = "x", hidden = false, run = print })')
    (why,) = [row["why"] for row in casper.verb("doctor")["result"] if row["kind"] == "warning"]
    assert "`descripton`" in why and "did you mean `description`" in why


def test_stderr_carries_no_control_sequence(casper):
    casper.plugin("(", "plugin/a\x1b]0;X\a.lua")
    casper.plugin(r'print("said\27[2J\u{9b}1m")')
    casper.write(".pi/agents/t.md", '---\nmax_turns: "\\e]0;X\\a"\n---\n')
    casper.configure(agents={"command": "true"})
    printed = casper.raw("tools").stderr.decode()
    assert "said" in printed and ".lua" in printed and "t.md" in printed
    assert printed.replace("\n", "").isprintable()


def test_a_call_of_too_many_values_is_refused_in_little_memory(casper):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    call = b'{"tool":"ls","args":{"x":[' + b"[]," * (20 << 20) + b"[]]}}"
    assert "more than 1,000,000 values" in casper.verb("run", stdin=call, preexec_fn=capped)["error"]
    text = '[],"\\' * 700_000
    casper.said("write", path="f", contents=text)
    assert (casper.cwd / "f").read_text() == text


def in_a_small_runtime_directory(casper, script):
    """What `script` prints where the runtime directory is a file system of 4 MiB, seen by it alone."""
    mount = 'mount -t tmpfs -o size=4m,mode=700 tmpfs "$XDG_RUNTIME_DIR" && '
    if subprocess.run([program("unshare"), "-Urm", "true"]).returncode:
        missing("this machine forbids user namespaces")
    argv = ["unshare", "-Urm", "bash", "-c", mount + script]
    return subprocess.run(argv, env=casper.env, cwd=casper.cwd, stdout=-1, text=True, check=True).stdout.splitlines()


def test_a_full_runtime_directory_is_named(casper):
    script = """{ cat /dev/zero > "$XDG_RUNTIME_DIR/full"; } 2>/dev/null
    casper run shell 'command=cd /'; casper run shell command=true background=true; casper run term command=true
    casper run shell 'command=seq 100000'; casper run dino"""
    replies = in_a_small_runtime_directory(casper, script)
    assert len(replies) == 5
    for reply in replies:
        said = json.loads(reply)["result"][0]["said"]
        assert "make room" in said and str(casper.runtime) in said and "Errno" not in said


def test_saved_output_is_capped_over_all_callers(casper):
    script = """for n in $(seq 12); do CASPER_SESSION=$n casper run shell 'command=seq 80000' | tail -c 200; done
    du -sk "$XDG_RUNTIME_DIR" """
    casper.configure(paint=False)
    *replies, used = in_a_small_runtime_directory(casper, script)
    assert sum("The whole text is in" in reply for reply in replies) == 12
    assert int(used.split()[0]) <= 2048


@pytest.mark.parametrize("stuck", ["while true do end", "(('a'):rep(40)):find(('a*'):rep(40) .. 'b')"])
def test_a_tool_that_is_stopped_after_its_change_has_not_failed(casper, stuck):
    casper.plugin(f'casper.tool("t", {{ run = function() casper.fs.write("f", "x"); {stuck} end }})')
    assert "The files were changed" in casper.said("t") and (casper.cwd / "f").read_text() == "x"
