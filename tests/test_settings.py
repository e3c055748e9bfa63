"""Settings from the variable and from `configure`, the jail, and who the caller is."""

import json
import subprocess

import pytest

from support.magi import Magi


def configure(casper, source):
    return casper.verb("configure", stdin=source.encode())


def test_needs_lists_the_settings(casper):
    rows = {row["name"]: row for row in casper.verb("needs")["result"]}
    assert {name: row["kind"] for name, row in rows.items()} == {
        "tools": "table", "load": "text", "output_bytes": "number", "paint": "flag", "agents": "table",
        "compact": "flag", "literal_paths": "flag", "image_bytes": "number", "jail": "table",
        "shell_prefix": "text", "shell_path": "text", "undo_commands": "flag", "language_servers": "table",
        "mcp_servers": "table",
    }  # fmt: skip
    assert rows["output_bytes"]["default"] == 262144 and not any(row["required"] for row in rows.values())


def test_off_and_hidden(casper):
    casper.configure(
        tools={"ls": {"off": True}, "pwd": {"hidden": True}, "session": {"off": True}, "web": {"off": True}},
        colour="unknown",
    )
    assert not {"ls", "pwd"} & set(casper.tools())
    assert casper.verb("run", "ls")["error"] == "no such tool: ls"
    assert casper.said("pwd") == str(casper.cwd)
    with Magi(casper).open("session", rows=12) as surface:
        assert "no such tool" in surface.answered


def test_paint_off_leaves_shown_out(casper):
    casper.write("a.py", "x = 1\n")
    assert casper.call("cat", {"path": "a.py"})["shown"]["shown"] == "painted"
    casper.configure(paint=False)
    assert casper.call("cat", {"path": "a.py"}) == {"said": "x = 1\n"}


def test_the_second_variable_counts_only_when_the_first_is_empty(casper):
    magi = {"MAGI_TOOLS_CONFIGURE": '{"tools":{"ls":{"off":true}}}'}
    assert "ls" not in casper.tools(env=magi | {"CASPER_CONFIGURE": ""})
    assert "ls" in casper.tools(env=magi | {"CASPER_CONFIGURE": "{}"})


@pytest.mark.parametrize("value", ["{", "7", '{"tools":{"shell":"off"}}', '{"output_bytes":"big"}'])
def test_a_variable_that_does_not_parse_is_a_refusal(casper, value):
    for argv in (["tools"], ["run", "pwd"]):
        assert "MAGI_TOOLS_CONFIGURE" in casper.verb(*argv, env={"MAGI_TOOLS_CONFIGURE": value})["error"]


@pytest.mark.parametrize(
    ("settings", "meant"),
    [
        ({"tool": {"shell": {"off": True}}}, "tools"),
        ({"Jail": {"read_only": True}}, "jail"),
        ({"tools": {"shell": {"hidden": True, "of": True}}}, "off"),
        ({"tools": {"shel": {"off": True}}}, "shell"),
    ],
)
def test_a_name_that_is_near_a_real_one_is_refused(casper, settings, meant):
    casper.configure(**settings)
    assert f"did you mean {meant}?" in casper.verb("run", "shell", "command=touch made")["error"]
    assert not (casper.cwd / "made").exists()


def test_configure_is_kept_for_the_caller_and_the_variable_wins(casper):
    (row,) = configure(
        casper, "casper.tools.ls.off = true; casper.output_bytes = 4; casper.colour = 1; casper.paint = 0"
    )["result"]
    assert row["set"] == ["output_bytes", "tools"]
    assert [refused["name"] for refused in row["refused"]] == ["colour", "paint"]
    assert "ls" not in casper.tools() and "dropped" in casper.said("pwd")
    assert "ls" in casper.tools(env={"CASPER_SESSION": "someone else"})
    casper.configure(output_bytes=1000)
    assert "ls" not in casper.tools() and "dropped" not in casper.said("pwd")
    assert configure(casper, "magi.casper = { paint = false }")["result"] == [{"set": ["paint"], "refused": []}]
    assert "ls" in casper.tools()


@pytest.mark.parametrize(
    "source",
    ["not lua", "while true do end", "casper.exec('true')", "os.getenv('HOME')", "casper = 3",
     "local s = ('a'):rep(40):find(('a*'):rep(40) .. 'b')"],
)  # fmt: skip
def test_a_chunk_that_fails_or_does_not_end_is_a_refusal_and_changes_nothing(casper, source):
    configure(casper, "casper.tools = { ls = { off = true } }")
    assert configure(casper, source)["fault"] == "refused"
    assert "ls" not in casper.tools()


def test_the_jail_is_never_ignored(casper):
    casper.plugin('casper.tool("t", { run = function() return casper.exec("touch", { "made" }).err end })')
    casper.env["CASPER_JAIL"] = "yes please"
    for said in (
        casper.said("t"),
        casper.failure("shell", command="touch made"),
        casper.failure("term", command="touch made"),
        casper.failure("write", path="made", contents=""),
    ):
        assert "CASPER_JAIL" in said
    assert not (casper.cwd / "made").exists()


def test_state_is_private_and_a_dead_callers_is_swept(casper):
    script = '"$0" run shell "command=cd /" >/dev/null; "$0" run pwd </dev/null; :'
    other = subprocess.run(["sh", "-c", script, casper.exe], env=casper.env, cwd=casper.cwd, stdout=-1)
    assert json.loads(other.stdout)["result"] == [{"said": "/"}]
    (theirs,) = (casper.runtime / "casper").iterdir()
    assert theirs.stat().st_mode & 0o777 == 0o700
    assert casper.said("pwd") == str(casper.cwd)
    casper.said("shell", command="true")
    assert not theirs.exists()


def test_a_planted_state_directory_is_not_used(casper):
    (casper.runtime / "casper").symlink_to(casper.home)
    assert "is a link" in configure(casper, "casper.paint = false")["error"]
    assert "could not be kept" in casper.said("shell", command="cd /")
    assert [path.name for path in casper.home.iterdir()] == [".local"]  # the history


def test_configure_outranks_what_an_earlier_call_left_for_its_surface(casper):
    configure(casper, "casper.tools.ls.hidden = true")
    casper.call("dino")
    assert configure(casper, "casper.tools.dino.of = true")["result"][0]["refused"]
    configure(casper, "casper.tools.dino.off = true")
    with Magi(casper).open("dino", rows=8) as surface:
        assert "no such tool" in surface.answered
