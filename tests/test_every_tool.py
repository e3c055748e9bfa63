"""Every shipped tool, through a harness as strict as magi, and what a plain call may import."""

import json
import re
import subprocess
import sys

import pytest

from support.magi import Magi
from support.world import REPOSITORY, eventually

CALLS = {
    "cat": ({"path": "a.py"}, "x = 1"),
    "ls": ({}, "a.py"),
    "find": ({"glob": "*.py"}, "a.py"),
    "grep": ({"pattern": "x"}, "a.py\n1:x = 1"),
    "outline": ({"path": "f.py"}, "def f"),
    "references": ({"symbol": "f"}, "no uses"),
    "rename": ({"symbol": "f", "to": "g"}, "renamed f"),
    "check": ({"path": "f.py"}, "no errors"),
    "undo": ({"list": True}, "no changes"),
    "patch": ({"old": "a.py", "new": "b.py"}, "+x = 2"),
    "write": ({"path": "c", "contents": "\x1b[31m\n"}, "c"),
    "edit": ({"path": "a.py", "old": "1", "new": "3"}, "a.py"),
    "apply": ({"patch": "--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-x = 2\n+x = 4\n"}, "b.py"),
    "shell": ({"command": r"printf '\033[1;31ma\tb\001'"}, "a\tb"),
    "pwd": ({}, "project"),
    "job": ({}, "no jobs"),
    "allow": ({"read": "/usr"}, "allowed already"),
    "screen": ({"command": "cat"}, "closed by the person"),
    "term": ({"command": "echo hi", "until": "hi", "close": True}, "hi"),
    "hexe": ({}, "not running"),
    "oslo": ({}, "not running"),
    "session": ({}, "s1"),
    "dino": ({}, "scored"),
    "birdy": ({}, "scored"),
}


def leave(surface):
    surface.tick(3)
    eventually(lambda: surface.answered or surface.press("esc"))


def test_the_cards_are_flat_typed_and_short(casper):
    casper.env |= dict.fromkeys(["HEXE_API_SOCKET", "OSLO_SOCK"], str(casper.write("socket", "")))
    cards = {name: card for name, card in Magi(casper).tools().items() if not name.startswith("agent")}
    assert cards.keys() == {*CALLS, "read", "fetch"} - {"allow"}  # which only the standard jail lists
    del cards["read"]  # magi's second name for `cat`
    assert len(json.dumps([*cards.values()], separators=(",", ":"))) < 11_000
    for card in cards.values():
        assert 0 < len(card["description"]) < 300, card
        assert all("type" in declared for declared in card["parameters"].get("properties", {}).values()), card
    assert not [row for row in casper.verb("doctor")["result"] if row["kind"] == "warning"]


@pytest.mark.parametrize("tool", CALLS)
def test_a_call(casper, tool):
    casper.write("a.py", "x = 1\n")
    casper.write("b.py", "x = 2\n")
    casper.write("f.py", "def f(): pass\n")
    args, expected = CALLS[tool]
    result = Magi(casper, session={"id": "s1", "cwd": "/"}).call(tool, args, use=leave)
    assert expected in result["said"] and not result.get("failed")


SECTIONS = re.split(r"^-- .* -{5,}$", (REPOSITORY / "tools.lua").read_text(), flags=re.MULTILINE)[1:]


@pytest.mark.parametrize("section", SECTIONS, ids=range(len(SECTIONS)))
def test_a_section_that_is_copied_to_a_plugin_behaves_as_the_original(casper, section):
    if 'casper.tool("allow"' in section:
        casper.env["CASPER_JAIL"] = '{"reach":"allowed"}'
    original = casper.tools()
    casper.plugin("", "tools.lua")
    casper.plugin(section, "after/plugin/copy.lua")
    copied = {name: card for name, card in casper.tools().items() if f'"{name}"' in section and name in CALLS}
    assert copied
    for name, card in copied.items():
        assert card["parameters"] == original[name]["parameters"]
        result = casper.call(name, CALLS[name][0] | {"dry_run": True})
        if card.get("needs") in ("write", "run"):
            assert result["failed"] and "cannot honour `dry_run`" in result["said"]
    if "term" in copied:
        assert "hi" in casper.said("term", **CALLS["term"][0], wait=20000)


def test_a_card_says_only_what_holds(casper):
    casper.write("long", ("x" * 99 + "\n") * 1000)
    for settings in ({}, {"compact": True}, {"output_bytes": 20000}):
        casper.configure(**settings)
        promised = int(re.search(r"(\d+) KB", casper.tools()["cat"]["description"])[1])
        assert abs(len(casper.said("cat", path="long")) / 1024 - promised) < 1
    assert "`screen`" in casper.tools()["shell"]["description"]
    casper.configure(tools={"screen": {"off": True}})
    assert "`screen`" not in casper.tools()["shell"]["description"]


def test_mcp_lists_and_recommends_only_what_can_work(casper):
    def listing(**env):
        done = casper.raw("mcp", "--no-jail", stdin=b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n', env=env)
        return {tool["name"]: tool["description"] for tool in json.loads(done.stdout)["result"]["tools"]}

    casper.write(casper.runtime / "hexe/api@main.sock", "")
    tools = listing()
    assert "hexe" in tools and "oslo" not in tools
    assert "`term`" in tools["shell"] and "`screen`" not in tools["shell"]
    assert "hexe" not in listing(CASPER_JAIL="1")


ALWAYS = {"__future__", "_json", "gc", "zlib"}
DIGEST = {"_sha256", "_sha2"}  # for the names of the caller's state, and for what it has read


@pytest.mark.parametrize(
    ("argv", "more"),
    [
        (["tools"], set()),
        (["run", "ls", "path=."], DIGEST),
        (["run", "cat", "path=a.py"], DIGEST),
        (["run", "shell", "command=true"], DIGEST | {"select", "fcntl", "errno"}),
    ],
)
def test_a_plain_call_imports_almost_nothing(casper, argv, more):
    def imported(*words):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *words], env=casper.env, cwd=casper.cwd, stderr=-1, stdout=-1
        )
        return {line.split("|")[2].strip() for line in done.stderr.decode().splitlines()}

    casper.write("a.py", "x = 1\n")
    casper.configure(paint=False)
    extra = imported("-c", "from casper_cli.main import main; main()", *argv) - imported("-c", "pass")
    assert "casper_core.tools.registry" in extra
    assert {name for name in extra if not name.startswith("casper_")} <= ALWAYS | more
    assert not {name for name in extra if name.startswith(("casper_screen", "casper_games._"))}
