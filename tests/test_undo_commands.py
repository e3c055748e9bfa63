"""`undo` takes back what commands did: by each way of running one, and in the jail."""

import json
import os
import re
import subprocess

import pytest

from casper_jail.names import COPIES
from support.jail import BASIC, FULL, jailed_world
from support.mcp_wire import Wire
from support.world import eventually, pid_in, program

SECRET = "made-up-secret"


@pytest.fixture(params=[FULL, BASIC], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        yield world


def history(world):
    return b"".join(path.read_bytes() for path in world.home.glob(".local/state/casper/**/*") if path.is_file())


def test_every_way_of_running_a_command_is_recorded_and_listed(casper):
    casper.plugin('casper.tool("mine", { run = function() casper.exec("rm", { "f" }) return "done" end })')
    os.mkfifo(casper.root / "go")
    casper.said("shell", command="read line < ../go; rm f", background=True)
    for tool, args in [
        ("shell", {"command": "rm f; sleep 60", "timeout": 1}),
        ("shell", {"command": "rm f; echo gone; sleep 60", "background": True, "until": "gone"}),
        ("term", {"command": "rm f; echo gone; sleep 60", "until": "gone"}),
        ("mine", {}),
    ]:
        file = casper.write("f", tool)
        said = casper.call(tool, args)["said"]
        assert re.search(r"\n\(change \d+: deleted f; `undo` takes it back\)$", said), said
        assert "\nrestored f\n" in casper.said("undo")
        assert file.read_text() == tool
    (casper.root / "go").write_text("\n")
    eventually(lambda: not file.exists())
    listed = re.sub(r"\d+ s ago  ", "", casper.said("undo", list=True)).splitlines()
    assert listed[0].endswith("  nobody  f") and listed[2].endswith("  exec `rm f`  f (yours, undone)")
    assert "no change of yours" in casper.failure("undo")
    casper.said("undo", id=listed[0].split()[0])
    assert file.read_text() == "mine"


def test_a_command_whose_casper_was_killed_is_taken_back(casper):
    casper.said("write", path="f", contents="kept")
    with casper.start("run", "shell", "command=rm f; echo $$ > ../pid; sleep 60") as process:
        pid_in(casper.root / "pid")
        process.kill()
    assert "(shell `rm f; " in casper.said("undo")
    assert (casper.cwd / "f").read_text() == "kept"


def test_on_a_full_disk_nothing_runs_without_force(casper):
    casper.write("f", os.urandom(300_000))
    (state := casper.root / "state").mkdir()
    script = """mount -t tmpfs -o size=200k none "$XDG_STATE_HOME"
        casper run shell command='rm f'; casper run shell command='rm f' background=true; casper run term command='rm f'
        casper run shell command='echo ran' force=true; head -c 150000 f > "$XDG_STATE_HOME/room"
        mount -o remount,size=2m "$XDG_STATE_HOME"; casper run shell command='rm f'; casper run undo"""
    env = casper.env | {"XDG_STATE_HOME": str(state)}
    out = subprocess.check_output([program("unshare"), "-Urm", "sh", "-ec", script], env=env, cwd=casper.cwd)
    *refused, forced, removed, undone = (json.loads(line)["result"][0]["said"] for line in out.splitlines())
    assert len(refused) == 3 and all(re.match("it was not run.*No space left.*`force`", said) for said in refused)
    assert forced.startswith("ran\n") and "cannot take back" in forced
    assert "deleted f" in removed and "restored f" in undone


def test_a_link_brings_nothing_in_and_no_undo_writes_through_one(jail):
    (jail.outside / "f").write_text(SECRET)
    (readable := jail.root / "readable").mkdir()
    (readable / "f").write_text(SECRET)
    jail.configure(jail={"read": [str(readable)], "write": [str(jail.outside)]})
    for name in ("d/f", "e/f", "g"):
        jail.write(name, "inside")
    jail.sh(f"rm -r d e g; ln -s {jail.outside} d; ln -s {readable} e; ln -s {readable}/f g")
    jail.said("undo")
    jail.sh("echo changed > d/f")
    jail.sh(f"rm -r d; ln -s {jail.outside} d")
    assert "a link has taken the place" in jail.failure("undo", id="3", force=True)
    jail.said("undo", to="3")
    assert [(jail.cwd / name).read_text() for name in ("d/f", "e/f", "g")] == ["inside"] * 3
    assert os.listdir(jail.outside) == ["f"] and (jail.outside / "f").read_text() == SECRET
    assert SECRET.encode() not in history(jail)
    assert jail.call("shell", {"command": f"ls {jail.home}/.local/state/casper/history"})["failed"]


def repository(jail, name):
    jail.write(f"{name}/f", "f\n")
    for words in (["init", "-q"], ["add", "f"], ["commit", "-qm", "one"], ["config", "alias.mine", "!echo mine"]):
        jail.git(*words, cwd=jail.cwd / name)
    jail.write(f"{name}/.git/hooks/post-commit", "#!/bin/sh\n").chmod(0o755)


def tree(jail):
    paths = (path for path in jail.cwd.rglob("*") if path.name != COPIES)
    return {path: (path.stat().st_mode, path.is_dir() or path.read_bytes()) for path in paths}


def test_repositories_come_back_whole_with_their_hooks_and_configuration(jail):
    for name in (".", "sub"):
        repository(jail, name)
    first = tree(jail)
    jail.call("shell", {"command": "rm -rf .git sub"})
    assert not (jail.cwd / ".git/HEAD").exists()
    assert "left as it is" not in jail.said("undo")
    assert tree(jail) == first
    jail.sh("true")  # at which the jail would remove what it took for planted
    assert tree(jail) == first


def test_a_renamed_branch_comes_back_with_its_upstream(jail):
    repository(jail, ".")
    jail.git("switch", "-qc", "old", "--track", "HEAD")
    before = jail.git("status", "-sb")
    jail.sh("git branch -m new")
    jail.said("undo")
    assert jail.git("status", "-sb") == before and "..." in before
    assert "new" not in jail.git("config", "--local", "--list")


def test_undo_plants_no_hook(jail):
    """While it is in no repository, a jailed command may write a hook, and the history keeps it."""
    jail.sh("mkdir -p x/hooks; echo planted > x/hooks/post-update")
    jail.sh("rm x/hooks/post-update; git init -q --bare --template= x")
    assert "left as it is" in jail.said("undo", path="x/hooks/post-update")
    assert not (jail.cwd / "x/hooks/post-update").exists()


def test_undo_makes_no_repository_around_a_waiting_hook():
    with jailed_world(FULL) as jail:
        jail.sh("git init -q --bare --template= x")
        jail.sh("rm x/HEAD")
        jail.sh("mkdir x/hooks; echo planted > x/hooks/post-update")
        assert "obey it: x/HEAD" in jail.said("undo", id="2")
        assert not (jail.cwd / "x/HEAD").exists()


def test_hooks_wait_for_the_jobs_to_end_and_a_repository_made_in_the_jail_comes_back():
    with jailed_world(BASIC) as jail:
        repository(jail, "sub")
        jail.sh("git clone -q sub made")
        jail.sh("rm -rf sub made")
        job = jail.sh("sleep 60", background=True).split()[1]
        assert "End the jobs" in jail.failure("undo")
        jail.said("job", id=job, kill=True)
        jail.said("undo")
        assert (jail.cwd / "sub/.git/hooks/post-commit").exists()
        assert jail.git("remote", cwd=jail.cwd / "made") == "origin\n"


def test_through_mcp_it_covers_the_work_tree_from_a_subfolder(casper):
    file = casper.write("top", "top")
    subprocess.run([program("git"), "init", "-q"], cwd=casper.cwd, env=casper.env, check=True)
    (casper.cwd / "sub").mkdir()
    with Wire(casper, cwd=casper.cwd / "sub") as wire:
        assert f"deleted {file}" in wire.said("shell", command="rm ../top")
        wire.said("undo")
    assert file.read_text() == "top"


def test_undo_brings_back_no_configuration_whose_hooks_were_written_meanwhile():
    with jailed_world(BASIC) as jail:
        repository(jail, "sub")
        jail.git("config", "core.hooksPath", "scripts", cwd=jail.cwd / "sub")
        jail.sh("rm -rf sub/.git")
        jail.sh("mkdir sub/scripts; echo planted > sub/scripts/pre-commit")
        jail.said("undo", id="1")
        assert jail.git("log", "--format=%s", cwd=jail.cwd / "sub") == "one\n"
        assert "scripts" not in jail.git("config", "--list", cwd=jail.cwd / "sub")


def test_only_the_person_takes_back_their_own_change_to_a_frozen_file():
    with jailed_world(FULL) as jail:
        file = jail.write(".mcp.json", "loose")
        jail.sh("true")
        file.write_text("strict")
        assert "left as it is" in jail.said("undo", id="1", force=True)
        file.unlink()
        assert "only the user" in jail.failure("undo", id="3", force=True)
        with jail.unjailed():
            jail.said("undo", id="3")
        assert file.read_text() == "strict"
