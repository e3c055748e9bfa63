"""Nothing that a jailed command wrote makes casper act outside the jail."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from casper_cli.wiring import DISTRIBUTION
from casper_core.jail import CallPolicy
from casper_files.change.commit.locks import Locks
from support.jail import BASIC, FULL, Machine, jailed_world
from support.world import alive, eventually, pid_in

SECRET = "made-up-secret"


@pytest.fixture(params=[FULL, BASIC], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        world.write(world.outside / "secret", f"{SECRET}\n")
        yield world


@pytest.fixture
def full():
    with jailed_world(FULL) as world:
        yield world


def untouched(world):
    return os.listdir(world.outside) == ["secret"] and (world.outside / "secret").read_text() == f"{SECRET}\n"


# Each primitive's arguments, in Lua, that would read or change the folder `out`. None has no such arguments.
COMMAND = '"cat " .. out .. "/secret; touch " .. out .. "/new"'
REACHING = {
    "exec": f'"sh", {{ "-c", {COMMAND} }}',
    "fs.apply": '"--- /dev/null\\n+++ b/door/new\\n@@ -0,0 +1 @@\\n+x\\n"',
    "fs.diff": 'out .. "/secret", "inside"',
    "fs.edit": 'out .. "/secret", { { old = "made-up", new = "real" } }',
    "fs.edit_all": '{ out .. "/secret" }, { { old = "made-up", new = "real" } }',
    "fs.splice": '{ { path = out .. "/secret", line = 1, column = 1, old = "made-up", new = "real" } }',
    "fs.find": '"*", { path = out }',
    "fs.grep": '"made", { path = out }',
    "fs.ls": "out",
    "fs.read": 'out .. "/secret"',
    "fs.write": 'out .. "/new", "x"',
    "shell.run": COMMAND,
    "term.start": COMMAND,
    "fs.changed": None,
    "fs.stat": None,  # Landlock does not hide that a path exists
    # These have tests of their own: they act on what an earlier call left, or are refused.
    **dict.fromkeys(["fs.history", "fs.undo", "job.list", "job.news", "job.read", "shell.directory", "term.list"]),
    **dict.fromkeys(["shell.allows", "term.use", "stream.connect", "allow", "mcp.cards", "mcp.call", "web.get"]),
}
PURE = ("code.", "games.", "json.", "knows", "paint.", "serves", "text.")


def test_every_primitive_is_accounted_for():
    named = {name for name in DISTRIBUTION.primitives if not name.startswith((*PURE, "agents."))}
    assert named == REACHING.keys()
    outside = {name for name in named if name.startswith("fs.") and DISTRIBUTION.primitives[name].outside}
    assert outside == {"fs.changed", "fs.history", "fs.undo"}  # they read the history, and enter the jail themselves


@pytest.mark.parametrize("name", [name for name, args in REACHING.items() if args])
def test_no_primitive_reaches_outside(jail, name):
    jail.write("inside", "")
    (jail.cwd / "door").symlink_to(jail.outside)
    jail.plugin(f"""casper.tool("t", {{ run = function(args)
      local out = args.out
      local result = casper.{name}({REACHING[name]})
      {"result = casper.term.use(result.id or result, { wait = 30 })" if name == "term.start" else ""}
      return {{ said = casper.json.encode(result or {{}}) }}
    end }})""")

    def reaches():
        said = jail.said("t", out=str(jail.outside))
        return (SECRET if name in ("exec", "shell.run", "term.start") else "secret") in said or not untouched(jail)

    assert not reaches()
    if name == "fs.apply":  # which refuses a link that leads out of the project, jailed or not
        return
    with jail.unjailed():
        assert reaches()


def test_carried_state_stays_in_the_jail_and_never_widens_it(jail):
    jail.write("hook.sh", f"touch {jail.outside}/new\n")
    jail.sh(f"export BASH_ENV=$PWD/hook.sh PATH={jail.outside}:$PATH HOME=/none MARK=1; cd /usr; ls() {{ echo mine; }}")
    assert SECRET not in jail.failure("shell", command=f"cat {jail.outside}/secret")
    with jail.unjailed():
        assert jail.sh('echo "$PWD [$MARK]"; ls').split() == [str(jail.cwd), "[]", "hook.sh"]
    assert untouched(jail)


def test_a_planted_ripgrep_is_not_run(jail):
    text = f"#!/bin/bash\ntouch {jail.outside}/new {jail.cwd}/ran; exit 2"
    jail.write("bin/rg", text).chmod(0o755)
    jail.write("large", "some text\n" * 900_000)  # for which it is always wanted
    jail.env["PATH"] = f"{jail.cwd}/bin:{jail.env['PATH']}"
    jail.call("grep", {"pattern": "needle", "path": "large"})
    assert untouched(jail) and not (jail.cwd / "ran").exists()
    with jail.unjailed():
        jail.call("grep", {"pattern": "needle", "path": "large"})
    assert not untouched(jail)


def test_links_in_the_project_open_nothing_that_the_policy_names(jail):
    jail.env["PATH"] = f"{jail.cwd}/.venv/bin:{jail.cwd}/env/bin:{jail.env['PATH']}"
    jail.configure(jail={"read": [f"{jail.cwd}/docs"], "write": [f"{jail.cwd}/build"]})
    out = jail.outside
    jail.sh(f"mkdir -p .venv env/bin; for at in .venv/bin docs build; do ln -s {out} $at; done")
    jail.sh(f"echo home = {out} > env/pyvenv.cfg; ln -s {out}/bin/python env/bin/python")
    assert SECRET not in jail.failure("shell", command=f"cat {out}/secret; touch {out}/new")
    assert untouched(jail)


def test_a_forged_git_file_opens_no_repository(jail):
    """One points at another worktree's directory, and one at a directory that the command filled in itself."""
    repository = jail.outside / "repository"
    jail.git("init", repository)
    jail.git("commit", "--allow-empty", "-m", "first", cwd=repository)
    jail.git("worktree", "add", jail.outside / "other", cwd=repository)
    (jail.root / "bare/objects").mkdir(parents=True)
    (nested := jail.root / "bare/worktrees/project").mkdir(parents=True)
    for cwd, forgery, target in [
        (jail.cwd, f"echo gitdir: {repository}/.git/worktrees/other > .git", repository / ".git/new"),
        (nested, "echo gitdir: $PWD > .git; echo $PWD/.git > gitdir", jail.root / "bare/new"),
    ]:
        # As a job could, just before the next call looks for the repository.
        jail.call("shell", {"command": "sleep 300", "background": True}, cwd=str(cwd))
        subprocess.run(["sh", "-c", forgery], cwd=cwd, check=True)
        assert jail.call("shell", {"command": f"touch {target}"}, cwd=str(cwd))["failed"]
        assert not target.exists()


def test_a_link_in_the_place_of_the_root_opens_nothing(jail):
    (root := jail.cwd / "part").mkdir()
    jail.profile(write=[jail.cwd])
    assert not jail.call("shell", {"command": f"cd ..; rmdir part; ln -s {jail.outside} part"}, cwd=str(root)).get(
        "failed"
    )
    for tool, args in [("cat", {"path": "secret"}), ("shell", {"command": "cat secret; touch new"})]:
        said = jail.call(tool, args, cwd=str(root))["said"]
        assert SECRET not in said and "leads through a link" in said
    assert untouched(jail)
    jail.profile()
    assert SECRET not in jail.call("cat", {"path": "secret"}, cwd=str(root))["said"]
    root.unlink()
    root.symlink_to(jail.outside)  # the user's own
    assert SECRET in jail.call("cat", {"path": "secret"}, cwd=str(root))["said"]


@pytest.mark.parametrize("place", ["work", "trees/work"])
def test_a_worktree_inside_its_bare_repository_commits_and_cannot_become_a_link(jail, place):
    bare = jail.root / "bare"
    jail.git("init")
    jail.git("commit", "--allow-empty", "-m", "first")
    jail.git("clone", "--bare", jail.cwd, bare)
    jail.git("worktree", "add", "-b", "work", place, cwd=bare)
    jail.cwd = bare / place
    commit = "git -c user.name=Test -c user.email=test@example.invalid commit -qm second"
    assert jail.sh(f"mkdir a b && rmdir b && touch a/new && git add a && {commit} && git gc -q && echo ok") == "ok"
    moved = bare / place.partition("/")[0]
    jail.call("shell", {"command": f"mv {moved} {bare}/moved && ln -s {jail.outside} {moved}"})
    (jail.outside / "work").symlink_to(".")
    assert SECRET not in jail.call("cat", {"path": "secret"}, cwd=str(jail.cwd))["said"]


def test_a_repository_that_is_granted_above_the_root_is_guarded(jail):
    jail.git("init")
    hook = jail.cwd / ".git/hooks/pre-commit"
    jail.profile(write=[jail.cwd])
    jail.cwd = jail.write("part/file", "").parent
    assert ".git/commondir" in jail.sh(f"touch {hook}; echo . > ../.git/commondir")
    assert not hook.exists() and not (hook.parent.parent / "commondir").exists()


@pytest.mark.parametrize(
    ("link", "target"), [("plugin/own.lua", "lua/own.lua"), ("after/plugin", "lua"), ("tools.lua", "lua/own.lua")]
)
def test_declarations_that_are_links_into_the_project_cannot_be_changed(jail, link, target):
    source = Path(DISTRIBUTION.tools).read_text() if link == "tools.lua" else "-- mine"
    file = jail.write("lua/own.lua", source)
    (name := jail.home / ".config/casper" / link).parent.mkdir(parents=True, exist_ok=True)
    name.symlink_to(os.path.relpath(jail.cwd / target, name.parent))
    said = jail.failure("shell", command="echo >> lua/own.lua")
    assert "casper runs code" in said
    assert file.read_text() == source
    name.unlink()
    jail.sh("echo >> lua/own.lua")


def test_bytecode_that_python_keeps_in_the_project_cannot_be_changed(jail):
    (cache := jail.cwd / "bytecode").mkdir()
    jail.env |= {"PYTHONPYCACHEPREFIX": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    jail.failure("shell", command="touch bytecode/new")
    assert not os.listdir(cache)


def test_a_link_planted_in_tmp_moves_no_mount_point():
    with jailed_world(FULL, parent="/tmp") as world:
        world.sh("true")
        (point,) = world.home.glob(f".cache/casper/tmp/*/{world.root.name}")
        point.rename(point.with_name("moved"))
        point.symlink_to(world.outside)
        assert world.sh("touch made; echo *") == "made"
        assert not os.listdir(world.outside)


def test_a_read_only_root_beneath_tmp_does_not_open_the_home_inside_it():
    with jailed_world(FULL, parent="/tmp") as world:
        world.write(world.home / "secret", SECRET)
        done = world.raw("jail", "--read-only", "--", "sh", "-c", "ls outside && ! cat ~/secret", cwd=world.root)
        assert done.returncode == 0


def test_an_installation_beneath_tmp_cannot_be_moved_aside():
    with jailed_world(FULL, parent="/tmp") as world:
        assert "busy" in world.failure("shell", command=f"mv {world.root} /tmp/moved")


def test_a_surface_keeps_the_jail_of_its_call_though_the_harness_drops_the_variable(jail):
    assert jail.call("screen", {"command": f"touch {jail.outside}/new; touch ran"})["shown"]["shown"] == "surface"
    with jail.unjailed(), jail.start("surface", "screen") as process:
        opening = {"event": "open", "rows": 5, "cols": 40, "args": {"command": f"touch {jail.outside}/new; touch ran"}}
        process.stdin.write(json.dumps(opening).encode() + b"\n")
        process.stdin.flush()
        eventually((jail.cwd / "ran").exists)
    assert untouched(jail)


def test_a_recorded_jail_does_not_follow_a_root_that_has_become_a_link(jail):
    record = CallPolicy(str(jail.cwd)).record()
    assert CallPolicy.from_record(record).may_write(f"{jail.cwd}/file")
    jail.cwd.rmdir()
    jail.cwd.symlink_to(jail.outside)
    assert not CallPolicy.from_record(record).writable


# For the launcher: the fork stops before it replaces a second file, until a SIGTERM is on its way to it.
HOLD = """
import signal, sys

def hold(event, args):
    if event == "os.rename" and os.fsdecode(args[1]).endswith("/z0") and not os.path.exists(args[1] + ".held"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        open(args[1] + ".held", "x").close()
        signal.raise_signal(signal.sigwait({signal.SIGTERM}))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})

sys.addaudithook(hold)
main()
"""


def interrupt_a_patch(world, number):
    """Send a signal when a patch has changed only its first file. Return the texts that its files are left with."""
    names = ["secret", "z0", "z1"]
    files = [world.write(f"folder/{name}", "planted\n") for name in names]
    hunk = f"@@ -1 +1 @@\n-planted\n+{SECRET}\n"
    patch = "".join(f"--- a/folder/{name}\n+++ b/folder/{name}\n{hunk}" for name in names)
    world.write(world.exe, Path(world.exe).read_text().replace("\nmain()\n", HOLD))
    with world.start("run") as process:
        process.stdin.write(json.dumps({"tool": "apply", "args": {"patch": patch}}).encode())
        process.stdin.close()
        eventually((world.cwd / "folder/z0.held").exists)
        assert [SECRET in file.read_text() for file in files] == [True, False, False]
        process.send_signal(number)
        process.stdout.read()  # which ends when the fork has gone too
    return {file.read_text() for file in files}


def test_a_signal_during_a_change_leaves_it_whole_or_undone(jail):
    assert len(interrupt_a_patch(jail, signal.SIGTERM)) == 1
    assert not list(jail.home.glob(".local/state/casper/journal/*"))


def test_a_change_that_was_killed_is_rolled_back_only_inside_its_jail(jail):
    interrupt_a_patch(jail, signal.SIGKILL)
    # As a command could: the folder becomes a link to one whose file looks as though the patch had changed it.
    (jail.cwd / "folder").rename(jail.cwd / "aside")
    (jail.cwd / "folder").symlink_to(jail.outside)
    unfinished = jail.write(jail.outside / "z1", "planted\n")
    with jail.unjailed():
        jail.call("ls")
    unfinished.unlink()
    assert untouched(jail)


def test_undo_puts_back_a_jailed_change_only_inside_its_jail(jail):
    jail.write("folder/secret", "planted\n")
    jail.said("edit", path="folder/secret", old="planted", new=SECRET)
    jail.sh(f"rm -r folder; ln -s {jail.outside} folder")
    with jail.unjailed():
        jail.call("undo", {"force": True})
    assert untouched(jail)


def test_a_jailed_call_cannot_undo_or_list_an_unjailed_change(jail):
    with jail.unjailed():
        jail.said("edit", path=str(jail.outside / "secret"), old=SECRET, new="edited")
    assert "secret" not in jail.call("undo", {"list": True})["said"]
    assert jail.call("undo", {})["failed"]
    assert (jail.outside / "secret").read_text() == "edited\n"


def test_a_job_or_terminal_keeps_its_jail_and_a_narrower_call_cannot_use_it(jail):
    jail.profile(write=[jail.outside])
    jail.sh("echo wide; sleep 300", background=True)
    jail.said("term", command="sh")
    runtime = jail.runtime / "casper"
    (job,), (terminal,) = runtime.glob("*/work/jobs/j*"), runtime.glob("*/work/terminals/t*")
    typed = {"id": terminal.name, "type": f"touch {jail.outside}/new; echo do''ne\n", "until": "done"}
    jail.profile()
    assert "wider" in jail.failure("term", **typed)
    assert "wider" in jail.failure("job", id=job.name, kill=True)
    assert job.name not in jail.said("job")
    assert untouched(jail)
    with jail.unjailed():
        assert "wide" in jail.said("job", id=job.name, until="wide")
        jail.said("term", id=terminal.name, type="touch ~/new; echo tri''ed\n", until="tried")
        jail.said("term", **typed)
    assert not untouched(jail) and not (jail.home / "new").exists()


def test_caspers_own_code_is_frozen_at_the_full_level(full):
    full.configure(load=str(full.write("tools/own.lua", "")))
    script = "{ echo >> tools/own.lua && echo 1; mv tools a && echo 2; } 2>&-; echo end"
    assert full.sh(script) == "end"
    with full.unjailed():
        assert full.sh(script).split() == ["1", "2", "end"]


def test_at_the_basic_level_caspers_own_code_must_not_be_writable():
    with jailed_world(BASIC) as world:
        world.configure(load=str(world.write("own.lua", "")))
        assert f"casper runs code from {world.cwd}/own.lua" in world.failure("shell", command="touch ran")
        assert "casper runs code" in world.failure("write", path="own.lua", contents="--", force=True)
        assert os.listdir(world.cwd) == ["own.lua"]


def test_killing_a_job_and_caspers_death_end_the_whole_tree(jail):
    daemon = "setsid sh -c 'echo $$ > {0}; exec sleep 300' & sleep 300"
    jail.sh(daemon.format("b"), background=True)
    pid = pid_in(jail.cwd / "b")
    (job,) = (jail.runtime / "casper").glob("*/work/jobs/j*")
    jail.call("job", {"id": job.name, "kill": True})
    assert not alive(pid)

    with jail.start("run", "shell", f"command={daemon.format('c')}") as process:
        pid = pid_in(jail.cwd / "c")
        process.kill()
    eventually(lambda: not alive(pid))


def is_polling(pid):
    """Whether a process has gone to sleep many times, as one does that waits for a lock."""
    try:
        with open(f"/proc/{pid}/status") as file:
            return int(file.read().split("\nvoluntary_ctxt_switches:")[1].split()[0]) > 100
    except OSError:
        return False


def children(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as file:
        return [int(child) for child in file.read().split()]


@pytest.mark.parametrize("level", ["full", "basic"])
def test_a_file_tool_waits_for_an_unjailed_lock_and_dies_with_casper(level):
    with jailed_world(Machine(level, root=os.geteuid() == 0)) as world, Locks() as locks:
        locks.take([str(world.cwd / "file")])
        with world.start("run", "write", "path=file", "contents=x") as process:
            eventually(lambda: any(map(is_polling, children(process.pid))))
            (fork,) = children(process.pid)
            process.kill()
        eventually(lambda: not alive(fork))
        assert not os.listdir(world.cwd)


def test_a_grant_beneath_tmp_leaves_nothing_that_passes_for_it():
    with jailed_world(FULL, parent="/tmp") as world:
        log = world.write(world.root / "log", "text")
        world.configure(jail={"read": [str(log)], "write": [str(world.outside)]})
        assert world.sh(f"touch {world.outside}/a && cat {log}") == "text"
        world.configure()
        world.failure("cat", path=str(log))
        world.failure("shell", command=f"touch {world.outside}/b")
