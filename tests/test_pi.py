"""casper in a Pi without a screen: through the extension, and through Pi's own MCP support."""

import base64
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import casper_cli
from support.model import Use
from support.pi import EXECUTABLE, Pi
from support.world import BIN, alive, eventually, pid_in

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
VARIABLE = """
casper.tool("variable", {
  description = "Say a variable.",
  run = function(args) return os.getenv(args.name) or "unset" end,
})
"""
PICTURE = """
casper.tool("picture", {
  description = "Show a picture.",
  run = function()
    return { said = "a dot", image = { path = "dot.png", media = "image/png" } }
  end,
})
"""
QUESTION = """
casper.tool("deploy", {
  description = "Deploy.",
  run = function(args)
    return args.answered and "chose " .. args.answered or casper.ask("Where to?", { { id = "a" }, { id = "b" } })
  end,
})
"""


@pytest.fixture
def pi(casper):
    with Pi(casper) as pi:
        yield pi.install_extension()


def start(pi, *argv):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([EXECUTABLE, *argv], cwd=pi.world.cwd, env=pi.world.env, **pipes)


def send(process, **message):
    print(json.dumps(message), file=process.stdin, flush=True)


def test_every_card_reaches_the_model_in_place_of_pis_own_tools(pi, casper):
    casper.plugin(VARIABLE)
    casper.write(pi.directory / "skills/knots/SKILL.md", "---\nname: knots\ndescription: Tying knots\n---\nLoop it.")
    pi.results()
    (request,) = pi.model.requests
    casper.configure(compact=True)
    cards = casper.tools(env={"CASPER_JAIL": '{"reach":"allowed"}'})
    assert request.tools.keys() == cards.keys()
    for name, card in cards.items():
        assert request.tools[name]["description"] == card["description"]
        assert request.tools[name]["parameters"].get("properties", {}) == card["parameters"].get("properties", {})
    assert "Tying knots" in request.system


def test_pi_keeps_its_bash_when_shell_is_off_and_settings_hold(pi, casper):
    casper.configure(tools={"shell": {"off": True}}, output_bytes=100)
    casper.write("long.txt", "0123456789\n" * 100)
    (said,) = pi.results(Use("grep", pattern="0"))
    assert "bytes dropped" in said
    assert {"bash", "shell", "read", "cat"} & pi.model.requests[0].tools.keys() == {"bash", "cat"}


def test_calls_share_one_shell_and_run_in_the_order_given(pi, casper):
    results = pi.results(
        [
            Use("shell", command="sleep 0.3; mkdir sub; cd sub; export COLOUR=blue"),
            Use("write", path="sub/a.txt", contents="one\u2028two\n"),
            Use("shell", command="cat a.txt; echo $COLOUR; exit 3"),
        ],
        Use("pwd"),
    )
    assert results[2:] == ["one\u2028two\nblue\n(exit 3)", str(casper.cwd / "sub")]


def test_spellings_that_casper_takes_get_past_pis_own_check(pi, casper):
    results = pi.results(
        Use("write", file_path="a.txt", content="one\ntwo\n"),
        Use("edit", path="a.txt", edits='[{"oldText": "one", "newText": "1"}]'),
        Use("cat", path="a.txt", limit="5", offset=None),
        Use("cat", path="a.txt", limit="many"),
        Use("cat"),
    )
    assert results[2:] == ["1\ntwo\n", casper.failure("cat", path="a.txt", limit="many"), casper.failure("cat")]


def test_spellings_that_change_a_value_and_filler_get_past_too(pi, casper):
    casper.write("a.txt", "one\n")
    results = pi.results(
        Use("write", path="a.txt", contents="two\n", mode="append"),
        Use("cat", path="a.txt", limit=0, offset=0),
        Use("shell", command="sleep 600", timeout_ms=100),
    )
    assert results[1] == "one\ntwo\n" and "timed out after 0.1 s" in results[2]


@pytest.mark.parametrize("jail", ["0", ""])
def test_shell_has_the_prefix_and_variables_of_pis_own_bash(pi, casper, jail):
    pi.configure(shellCommandPrefix="shopt -s expand_aliases\nalias names='printenv PI_SESSION_ID PI_SESSION_FILE'")
    command = "names PI_PROVIDER PI_MODEL PI_REASONING_LEVEL PI_CODING_AGENT AI_AGENT; echo ${PATH%%:*}"
    argv = ["--session-id", "one", "--thinking", "low"]
    (own,) = pi.results(Use("bash", command=command), argv=argv, env={"CASPER_JAIL": "0"})
    said = pi.results(Use("shell", command=command), argv=["--session-id", "one"], env={"CASPER_JAIL": jail})[-1]
    assert said == own and "\nmock-sonnet\nlow\n" in said


def test_shell_is_pis_shell_path(pi, casper):
    shutil.copy(shutil.which("bash"), casper.write(casper.home / "shells/bash", ""))
    pi.configure(shellPath="~/shells/bash")
    assert pi.results(Use("shell", command="readlink /proc/$$/exe")) == [f"{casper.home}/shells/bash\n"]


def test_the_projects_pythonpath_is_for_commands_and_not_for_casper(pi, casper):
    casper.write("src/app.py", "print('imported')")
    casper.write("src/casper_core/__init__.py", "raise SystemExit('planted')")
    calls = Use("shell", command="touch src/new.py && python -c 'import app'"), Use("pwd")
    assert pi.results(*calls, env={"PYTHONPATH": f"{casper.cwd}/src"}) == ["imported\n", str(casper.cwd)]


def test_what_the_prefix_exports_does_not_pile_up_or_undo_the_models_changes(pi):
    pi.configure(shellCommandPrefix="export PILE=x$PILE COLOUR=red")
    commands = ["export COLOUR=blue", "true", "echo $PILE $COLOUR"]
    assert pi.results([Use("shell", command=command) for command in commands])[-1] == "x blue\n"


def test_replies_are_compact_unless_the_user_says_otherwise(pi, casper):
    casper.write("long.txt", "".join(f"line {number}\n" for number in range(5000)))
    (said,) = pi.results(Use("shell", command="cat long.txt"))
    assert 25_000 < len(said) < 31_000
    casper.configure(compact=False)
    assert pi.results(Use("shell", command="cat long.txt")) == [(casper.cwd / "long.txt").read_text()]


def test_in_the_jail_the_model_has_no_way_around_casper(pi, casper):
    secret = casper.write(casper.home / "dot.png", base64.b64decode(PNG))
    casper.configure(tools={"write": {"off": True}})
    calls = [
        Use("cat", path=str(secret)),
        Use("read", path=str(secret)),
        Use("shell", command="touch ~/by-shell"),
        Use("bash", command="touch ~/by-bash"),
        Use("write", path="~/by-write", content=""),
    ]

    def effects():
        return json.dumps(pi.model.requests[-1].messages).count(PNG), len(list(casper.home.glob("by-*")))

    *_, own = pi.results(calls)
    assert effects() == (0, 0)
    assert "Pi's own `write` would act outside the jail" in own
    pi.results(calls, env={"CASPER_JAIL": "0"})
    assert effects() == (2, 3)


def test_a_failure_is_an_error_to_pi(pi):
    pi.model.script([Use("cat", path="absent"), Use("pwd")])
    events = map(json.loads, pi.run("--mode", "json", "go").stdout.splitlines())
    errors = {event["toolName"]: event["isError"] for event in events if event["type"] == "tool_execution_end"}
    assert errors == {"cat": True, "pwd": False}


def test_cat_and_plugins_show_the_model_an_image(pi, casper):
    casper.write("dot.png", base64.b64decode(PNG))
    casper.plugin(PICTURE)
    pi.results([Use("cat", path="dot.png"), Use("picture")])
    assert json.dumps(pi.model.requests[-1].messages).count(f"data:image/png;base64,{PNG}") == 2


def test_casper_is_told_about_the_parent(pi, casper):
    casper.plugin(VARIABLE)
    names = ["CASPER_PARENT_MODEL", "CASPER_AGENT_NOTICES", "CASPER_PARENT_CONVERSATION"]
    model, notices, conversation = pi.results(
        [Use("variable", name=name) for name in names], argv=["--model", "mock/mock-haiku"]
    )
    assert (model, notices) == ("mock/mock-haiku", "harness")
    assert "CASPER_PARENT_MODEL" in Path(conversation).read_text()
    stale = {"CASPER_PARENT_CONVERSATION": conversation}
    assert pi.results(Use("variable", name=names[2]), argv=["--no-session"], env=stale) == ["unset"]


def test_questions_and_surfaces_fail_clearly_with_nobody_there(pi, casper):
    casper.plugin(QUESTION)
    question, surface, grant = pi.results(Use("deploy"), Use("dino"), Use("allow", host="example.org"))
    assert "casper allow example.org" in grant
    assert "not interactive" in question and "Where to?" in question
    assert "`dino` draws on the user's screen, and Pi has none in print mode" in surface


def test_an_rpc_client_answers_a_question(pi, casper):
    casper.plugin(QUESTION)
    pi.model.script(Use("deploy"))
    with start(pi, "--mode", "rpc") as process:
        send(process, type="prompt", message="go")
        for event in map(json.loads, process.stdout):
            if event.get("method") == "select":
                send(process, type="extension_ui_response", id=event["id"], value=event["options"][1])
            elif event["type"] == "agent_settled":
                process.stdin.close()
    assert pi.model.requests[-1].results == ["chose b"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_work_ends_with_pi(pi, casper, how):
    pi.model.script(
        Use("shell", command="echo $$ > job; exec sleep 600", background=True),
        Use("shell", command="echo $$ > command; exec sleep 600"),
    )
    with start(pi, "--mode", "rpc") as process:
        send(process, type="prompt", message="go")
        pids = [pid_in(casper.cwd / name) for name in ("job", "command")]
        assert all(map(alive, pids))
        process.send_signal(how)
        process.communicate()
    eventually(lambda: not any(map(alive, pids)))


def test_what_is_wrong_with_casper_is_said(pi, casper):
    refused = pi.run("go", env={"CASPER_CONFIGURE": "{nope"})
    assert "CASPER_CONFIGURE is not JSON" in refused.stderr
    casper.plugin("this is not Lua")
    assert "test.lua:1" in pi.run("go").stderr


def test_the_casper_that_printed_the_path_is_the_one_that_runs(pi, casper):
    impostor = casper.write(casper.root / "bin/casper", "#!/bin/sh\nexit 1\n")
    impostor.chmod(0o755)
    assert pi.results(Use("pwd"), env={"PATH": f"{impostor.parent}:{os.defpath}"}) == [str(casper.cwd)]


def test_an_ordinary_install_prints_the_shipped_file(pi, casper):
    prefix = casper.root / "prefix"
    site = prefix / "lib/python3/site-packages"
    shutil.copytree(Path(casper_cli.__file__).parent, site / "casper_cli")
    launcher = casper.write(prefix / "bin/casper", (BIN / "casper").read_bytes())
    launcher.chmod(0o755)
    casper.exe, casper.env["PYTHONPATH"], casper.env["PATH"] = launcher, str(site), os.defpath
    assert pi.install_extension().settings["extensions"] == [str(site / "casper_cli/pi/casper.js")]
    assert pi.results(Use("pwd")) == [str(casper.cwd)]


def test_the_path_is_the_same_from_python_dash_m(casper):
    module = subprocess.check_output([sys.executable, "-m", "casper_cli", "pi-extension"], env=casper.env)
    assert module == casper.raw("pi-extension").stdout


def test_with_nowhere_to_write_the_shipped_file_is_printed(casper):
    done = casper.raw("pi-extension", env={"XDG_DATA_HOME": str(casper.write("a-file", ""))})
    assert Path(done.stdout.decode().strip()).samefile(Path(casper_cli.__file__).parent / "pi/casper.js")


@pytest.mark.parametrize("protocol", ["auto", "2026-07-28"])
def test_pi_as_an_mcp_client(casper, protocol):
    casper.write("a.txt", "one\n")
    casper.write("dot.png", base64.b64decode(PNG))
    server = {"command": "casper", "args": ["mcp"], "exposure": "direct", "protocol": protocol}
    with Pi(casper) as pi:
        pi.write("mcp.json", {"mcpServers": {"casper": server}})
        results = pi.results(
            Use("mcp__casper__cat", path="a.txt"),
            Use("mcp__casper__edit", path="a.txt", old="one", new="two"),
            Use("mcp__casper__shell", command="cat a.txt; exit 3"),
            Use("mcp__casper__cat", path="dot.png"),
        )
    assert results[0] == "one\n" and "two\n(exit 3)" in results[2]
    assert f"data:image/png;base64,{PNG}" in json.dumps(pi.model.requests[-1].messages)
    assert "mcp__casper__dino" not in pi.model.requests[0].tools
