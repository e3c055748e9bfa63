import json
import re
import signal
import time

import pytest

from support.world import eventually

OTHER = {"CASPER_SESSION": "other"}
PATCH = """*** Begin Patch
*** Update File: a
-a
+A
*** Update File: old
*** Move to: d/new
*** Delete File: gone
*** End Patch"""
FIRST = {"a": "a\n", "old": "old\n", "gone": "gone\n"}
PATCHED = {"a": "A\n", "d/new": "old\n"}


def files(casper):
    return {str(path.relative_to(casper.cwd)): path.read_text() for path in casper.cwd.rglob("*") if path.is_file()}


def listed(casper, **args):
    return re.sub(r"\d+ (s|min) ago  ", "", casper.said("undo", list=True, **args)).splitlines()


@pytest.fixture(params=["", "1"], ids=["plain", "jailed"])
def patched(casper, request):
    casper.env["CASPER_JAIL"] = request.param
    for name, text in FIRST.items():
        casper.write(name, text)
    casper.said("apply", patch=PATCH)


def test_it_takes_back_one_change_at_a_time_and_shows_the_diff(casper, patched):
    casper.said("edit", path="a", old="A", new="B")
    result = casper.call("undo", {"path": "", "id": "", "list": False, "force": False})
    assert re.fullmatch(
        r"took back change 2 \(edit, .* ago\)\nrestored a\n\(id=3 takes back this undo\)", result["said"]
    )
    assert [{"role": "removed", "text": "-B"}] in result["shown"]["lines"]
    assert files(casper) == PATCHED
    assert "restored a, gone, old\nremoved d/new\n" in casper.said("undo")
    assert files(casper) == FIRST and not (casper.cwd / "d").exists()
    assert "no change of yours left" in casper.failure("undo")


def test_path_takes_back_one_file_with_its_other_name(casper, patched):
    assert "(not its 2 other files; id=1 does that)" in casper.said("undo", path="d/new")
    assert files(casper) == {"a": "A\n", "old": "old\n"}
    assert listed(casper)[1].endswith("(yours, partly undone)")
    assert "no change to old left" in casper.failure("undo", path="old")
    casper.write("old", "mine\n")
    casper.said("undo")
    assert files(casper) == FIRST | {"old": "mine\n"}


def test_later_work_stops_it_and_force_loses_nothing(casper, patched):
    casper.write("a", "mine\n")
    assert "would destroy later work on a." in casper.failure("undo")
    assert files(casper) == PATCHED | {"a": "mine\n"}
    casper.said("undo", force=True)
    assert files(casper) == FIRST
    casper.said("undo", id=2)
    assert files(casper) == PATCHED | {"a": "mine\n"}


def test_a_person_lists_and_takes_back_from_their_own_terminal(casper, patched):
    def person(*words):
        return casper.verb("run", "undo", *words, env=OTHER | {"CASPER_JAIL": None})["result"][0]["said"]

    assert "no change of yours" in person()
    assert re.fullmatch(r"1  \d+ \w+ ago  apply  a, old, d/new and 1 more", person("list=true"))
    assert "apply by another caller" in person("id=1")
    assert files(casper) == FIRST
    assert listed(casper)[0].startswith("2  undo of 1  a, ") and listed(casper)[1].endswith("(yours, undone)")
    person("id=2")
    assert files(casper) == PATCHED
    casper.said("undo")
    assert files(casper) == FIRST


def test_alone_it_leaves_other_callers_and_other_projects_alone(casper):
    (elsewhere := casper.root / "elsewhere").mkdir()
    casper.said("write", path="mine", contents="")
    casper.call("write", {"path": "theirs", "contents": ""}, env=OTHER)
    casper.call("write", {"path": "far", "contents": ""}, cwd=str(elsewhere))
    assert listed(casper) == ["2  write  theirs", "1  write  mine (yours)"]
    assert "no change 3" in casper.failure("undo", id="3")
    assert "removed mine" in casper.said("undo")
    assert "no change to . left" in casper.failure("undo", path=".")
    assert "by another caller" in casper.said("undo", path="theirs")
    assert (elsewhere / "far").exists()


def test_a_long_history_is_listed_in_pages(casper):
    casper.plugin(
        'casper.tool("many", { run = function() for n = 1, 22 do casper.fs.write("f" .. n, "") end return "" end })'
    )
    casper.said("many")
    assert listed(casper)[-2:] == ["3  write  f3 (yours)", "(more with list=true id=2)"]
    assert listed(casper, id="2") == ["2  write  f2 (yours)", "1  write  f1 (yours)"]
    assert listed(casper, path="f1") == ["1  write  f1 (yours)"]


@pytest.mark.parametrize("bad", ["last", "-1", "1.5", "9" * 30])
def test_an_id_is_a_number(casper, bad):
    casper.said("write", path="f", contents="")
    assert "`id` is a number" in casper.failure("undo", id=bad)


def test_a_jail_does_not_see_what_was_done_outside_one(casper):
    casper.write("f", "secret")
    casper.said("write", path="f", contents="")
    casper.env["CASPER_JAIL"] = "1"
    assert listed(casper) == ["(no changes in the history)"]
    assert "no change 1" in casper.failure("undo", id="1")


def test_a_jailed_change_is_taken_back_inside_its_jail(casper):
    granted = casper.write(casper.root / "granted/f", "a")
    casper.env["CASPER_JAIL"] = json.dumps({"write": [str(granted)]})
    casper.said("write", path=str(granted), contents="b")
    casper.env["CASPER_JAIL"] = "1"
    casper.failure("undo")
    assert granted.read_text() == "b"
    casper.env["CASPER_JAIL"] = ""
    casper.said("undo")
    assert granted.read_text() == "a"
    entries = [(casper.home / f".local/state/casper/history/{number}").read_text() for number in (1, 2)]
    assert all(str(granted) in json.loads(entry.partition("\n")[0])["policy"]["write"] for entry in entries)


@pytest.mark.parametrize("patched", [""], indirect=True)
def test_with_literal_paths_it_touches_only_the_path(casper, patched):
    casper.said("write", path=".git/info/x", contents="")
    casper.configure(literal_paths=True)
    assert 'path=".git/info/x"' in casper.failure("undo", path=".")
    casper.said("undo", path=".git/info/x")
    assert 'Send id="1" without `path`' in casper.failure("undo", path="d/new")
    casper.said("undo", path="a")
    assert files(casper) == PATCHED | {"a": "a\n"}


def interrupted_patch(casper, number):
    """Send a signal to a patch of many files once it has replaced the first."""
    names = [f"f{n:03}" for n in range(300)]
    for name in names:
        casper.write(name, "a\n")
    patch = "".join(f"--- {name}\n+++ {name}\n@@\n-a\n+b\n" for name in names)
    with casper.start("run", "apply") as process:
        process.stdin.write(json.dumps({"patch": patch}).encode())
        process.stdin.close()
        while process.poll() is None and (casper.cwd / names[0]).read_text() == "a\n":
            time.sleep(0.0002)
        process.send_signal(number)
        assert b'"failed":true' not in process.stdout.read()


@pytest.mark.parametrize("jail", ["", "1"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_lets_a_patch_finish(casper, jail, number):
    casper.env["CASPER_JAIL"] = jail
    interrupted_patch(casper, number)
    assert list(files(casper).values()) == ["b\n"] * 300


@pytest.mark.parametrize(("killed_in", "next_in"), [("", ""), ("1", "1"), ("1", "")])
def test_after_a_kill_any_tool_finds_all_of_a_patch_or_none(casper, killed_in, next_in):
    casper.env["CASPER_JAIL"] = killed_in
    interrupted_patch(casper, signal.SIGKILL)
    casper.env["CASPER_JAIL"] = next_in
    journal = casper.home / ".local/state/casper/journal"
    eventually(lambda: casper.said("shell", command="echo") is not None and not list(journal.iterdir()))
    assert list(files(casper).values()) in (["a\n"] * 300, ["b\n"] * 300)
