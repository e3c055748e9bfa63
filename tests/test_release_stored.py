"""What users stored with the first release opens whole, and works. See release/README.md."""

import json
import re

import pytest
from release.pinned import HERE, differences, fixture, restore, run_examples

from support.agents import Agents
from support.magi import Magi
from support.model import Say

(AGENT,) = (path.name for path in HERE.glob("agent/home/dot-local/state/casper/agents/*"))


def files(root):
    return {str(path.relative_to(root)): path.is_dir() or path.read_text() for path in root.rglob("*")}


def test_its_tools_lua_loads_as_the_users_copy(casper):
    copy = casper.plugin((HERE / "tools.lua").read_bytes(), "tools.lua")
    rows = casper.verb("doctor")["result"]
    assert [row["state"] for row in rows if row["kind"] == "file" and row["path"] == str(copy)] == ["loaded"]
    declared = {row["name"] for row in rows if row["kind"] == "tool" and row["path"] == str(copy)}
    assert declared >= {name for name in fixture("names.json")["tools"] if not name.startswith("agent")}


def test_the_latest_releases_tools_lua_runs_its_examples(casper):
    casper.plugin((HERE / "tools-1e0f6ad.lua").read_bytes(), "tools.lua")
    run_examples(casper)


@pytest.mark.parametrize("name", ["tools.lua", "tools-1e0f6ad.lua"])
def test_its_tools_lua_works_and_still_refuses_an_unknown_argument(casper, name):
    casper.plugin((HERE / name).read_bytes(), "tools.lua")
    casper.said("write", path="a", contents="one\n")
    casper.said("edit", path="a", old="one", new="two")
    for tool, args in (("cat", {"path": "a"}), ("grep", {"pattern": "t"}), ("shell", {"command": "cat a"})):
        assert "two" in casper.said(tool, **args)
    assert "cannot honour `dry_run`" in casper.failure("write", path="new", contents="x", dry_run=True)


@pytest.mark.parametrize("game", ["dino", "birdy"])
def test_its_tools_lua_opens_a_game(casper, game):
    casper.plugin((HERE / "tools.lua").read_bytes(), "tools.lua")
    assert "scored 0" in Magi(casper).call(game, {"seed": 1}, use=lambda surface: surface.press("esc"))["said"]


def test_a_package_that_it_acknowledged_is_trusted_until_it_changes(casper):
    restore(casper, "package")
    casper.write("a.py", "# TODO: rest\n")
    assert casper.said("todo").startswith("a.py:1:# TODO: rest")
    saved = Magi(casper).call("todo", {"save": "list"}, choose=lambda question: "yes")
    assert saved["said"].startswith("saved in list")
    assert (casper.cwd / "list").read_text() == "a.py:1:# TODO: rest\n"

    (plugin,) = casper.home.rglob("todo.lua")
    plugin.write_text(plugin.read_text() + "-- changed\n")
    assert "todo" not in casper.tools()


@pytest.mark.parametrize("game", ["dino", "birdy"])
def test_its_best_score_is_shown_and_outlives_a_worse_game(casper, game):
    restore(casper, "scores")
    best = json.loads((casper.home / f".local/state/casper/games/{game}.json").read_text())["best"]
    for _ in range(2):
        with Magi(casper).open(game, rows=16) as surface:
            assert re.search(rf"best {best}\b", surface.text)
            surface.press("space", "esc")


def test_its_unfinished_patch_is_rolled_back_by_the_next_file_call(casper):
    restore(casper, "journal")
    assert (casper.cwd / "a").read_text() == "A\n"
    assert "rolled back an unfinished change" in casper.said("patch", old="a", new="z")
    assert files(casper.cwd) == {"a": "a\n", "gone": "gone\n", "old": "moved\n", "z": "z\n"}
    assert "rolled back" not in casper.said("patch", old="a", new="z")


def test_its_unfinished_patch_is_rolled_back_before_an_edit(casper):
    restore(casper, "journal")
    assert "rolled back an unfinished change" in casper.said("edit", path="a", old="a", new="edited")
    assert files(casper.cwd) == {"a": "edited\n", "gone": "gone\n", "old": "moved\n", "z": "z\n"}


def test_its_unfinished_patch_spares_a_file_that_has_changed_since(casper):
    restore(casper, "journal")
    casper.write("a", "mine\n")
    said = casper.said("patch", old="a", new="z")
    assert files(casper.cwd) == {"a": "mine\n", "gone": "gone\n", "old": "moved\n", "z": "z\n"}
    assert (casper.root / re.search(r"what it held before is in ([^\s)]+)", said)[1]).read_text() == "a\n"


@pytest.fixture
def pi(casper):
    restore(casper, "agent")
    with Agents(casper) as pi:
        yield pi


def test_its_agent_is_listed_and_read(pi):
    released = fixture("agent.json")
    listing, _ = pi.command("list").communicate(timeout=60)
    assert AGENT in listing and "a test agent" in listing
    assert not differences(released["result"], pi.result(AGENT))
    assert not differences(released["verbose"], pi.result(AGENT, verbose=True))


def test_its_agent_resumes_with_its_history_model_prompt_and_tools(pi):
    pi.model.script(Say("second answer"))
    said = pi.said("second task", resume=AGENT)
    assert said.startswith(f"second answer\n\nagent {AGENT} done (Plan on mock/mock-haiku")
    request = pi.model.requests[-1]
    assert request.prompts == ["first task", "second task"]
    assert request.texts("assistant") == ["Looking.", "first answer ✓"]
    assert [text.strip() for text in request.results] == ["a note"]
    assert (request.model, set(request.tools)) == ("mock-haiku", {"cat", "ls"})
    assert "give a plan" in request.system
