"""Every shipped tool, through a harness as strict as magi, and what a plain call may import."""

import json
import subprocess
import sys

import pytest

from support.magi import Magi
from support.world import eventually

CALLS = {
    "cat": ({"path": "a.py"}, "x = 1"),
    "ls": ({}, "a.py"),
    "find": ({"glob": "*.py"}, "a.py"),
    "grep": ({"pattern": "x"}, "a.py\n1:x = 1"),
    "outline": ({"path": "f.py"}, "def f"),
    "undo": ({"list": True}, "no changes"),
    "patch": ({"old": "a.py", "new": "b.py"}, "+x = 2"),
    "write": ({"path": "c", "contents": "\x1b[31m\n"}, "c"),
    "edit": ({"path": "a.py", "old": "1", "new": "3"}, "a.py"),
    "apply": ({"patch": "--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-x = 2\n+x = 4\n"}, "b.py"),
    "shell": ({"command": r"printf '\033[1;31ma\tb\001'"}, "a\tb"),
    "pwd": ({}, "project"),
    "job": ({}, "no jobs"),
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
    cards = {name: card for name, card in Magi(casper).tools().items() if not name.startswith("agent")}
    assert cards.keys() == {*CALLS, "read"}
    assert len(json.dumps([*cards.values()], separators=(",", ":"))) < 10_000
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


ALWAYS = {"__future__", "_json", "gc", "zlib"}
DIGEST = {"_sha256", "_sha2"}  # for the names of the caller's state, and for what it has read


@pytest.mark.parametrize(
    ("argv", "more"),
    [
        (["tools"], set()),
        (["run", "ls", "path=."], DIGEST),
        (["run", "cat", "path=a.py"], DIGEST),
        (["run", "shell", "command=true"], DIGEST | {"select"}),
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
