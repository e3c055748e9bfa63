"""`isolation = "worktree"`, with real git."""

import os
import signal
from pathlib import Path

import pytest

from casper_core.caller import process_status
from support.agents import WAIT, Agents, id_in
from support.model import Say, Use
from support.world import eventually, pid_in


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi


def bash(command):
    return Use("bash", command=command)


def worktrees(pi):
    return [line.split()[0] for line in pi.git("worktree", "list").splitlines()[1:]]


def test_the_work_comes_back_on_a_branch_and_the_parent_is_untouched(casper, pi):
    pi.commit(**{"src/a.txt": "one\n", "src/gone.txt": "old\n", ".gitignore": "*.log\n"})
    casper.write("src/a.txt", "uncommitted\n")
    casper.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    index = (casper.cwd / ".git/index").read_bytes()
    casper.env["GIT_INDEX_FILE"] = str(casper.cwd / ".git/index")
    repository, casper.cwd = casper.cwd, casper.cwd / "src"
    pi.model.script(
        bash("pwd; cat a.txt; echo two >> a.txt; git rm -q gone.txt; touch 'new é.txt' build.log"),
        Use("write", path=str(casper.cwd / "a.txt"), content="by its full path"),
        Say("changed"),
    )

    said = pi.said(isolation="worktree", description="Add a line")

    branch, request = f"agent-{id_in(said)}", pi.model.requests[-1]
    directory, seen = request.results[0].split()
    assert seen == "one" and directory.endswith("/src") and not Path(directory).is_relative_to(repository)
    assert f"a git worktree of your own, {Path(directory).parent}," in request.system
    assert f"was not changed. Change your own: {directory}/a.txt" in request.results[1]
    assert "(uncommitted work was left out of its worktree: src/a.txt)" in said
    assert f"(its work is on the branch {branch}, not merged: 3 files changed, 1 insertion(+), 1 deletion(-))" in said
    assert "(files that git ignores were not kept: src/build.log)" in said
    assert pi.git("show", f"{branch}:src/a.txt") == "one\ntwo\n"
    assert pi.git("log", "--format=%s", branch) == "Add a line\nA commit\n"
    assert (casper.cwd / "a.txt").read_text() == "uncommitted\n"
    assert (repository / ".git/index").read_bytes() == index
    assert not worktrees(pi) and not os.path.exists(directory)


def test_an_unchanged_worktree_leaves_nothing_and_front_matter_asks_for_one(casper, pi):
    pi.commit(a="one")
    pi.define("apart", "---\nisolation: worktree\n---\n")
    pi.commit()
    said = pi.said(kind="apart")
    assert "(it changed nothing, so it has no branch)" in said and "uncommitted" not in said
    assert "coding assistant" in pi.model.requests[-1].system
    assert (pi.git("branch"), worktrees(pi)) == ("* main\n", [])

    here = pi.said(kind="apart", isolation="none")
    assert "worktree" not in here
    assert "has no worktree, and cannot move to one" in pi.failure(resume=id_in(here), isolation="worktree")


def test_a_stopped_childs_work_is_kept_and_resumed(casper, pi):
    pi.commit(a="one\n")
    ready = casper.root / "ready"
    own_commit = "git switch -qc aside; echo two >> a; git -c user.name=c -c user.email=c@c commit -qam Own"
    stuck = f"touch $(git rev-parse --git-dir)/index.lock; echo $$ > {ready}; sleep 300"
    pi.model.script(bash(f"{own_commit}; echo three >> a; {stuck}"), bash("echo four >> a"), Say("finished"))
    agent = pi.background(isolation="worktree")
    eventually(ready.exists, WAIT)

    assert f"on the branch agent-{agent}" in casper.said("agent_steer", agent_id=agent, stop=True)
    assert pi.git("show", f"agent-{agent}:a") == "one\ntwo\nthree\n"
    assert "3 insertions" in pi.said("go on", resume=agent)
    assert pi.git("log", "--format=%s", f"agent-{agent}") == "a test agent\na test agent\nOwn\nA commit\n"
    assert not worktrees(pi)


def test_a_worktree_stays_when_its_work_is_in_no_commit(casper, pi):
    pi.commit(a="one\n")
    ready = casper.root / "ready"
    nested = "git init -q inner; git -C inner -c user.name=c -c user.email=c@c commit -q --allow-empty -m Inner"
    pi.model.script(bash(f"echo two >> a; echo $PPID > {ready}; sleep 300"), bash(nested), Say("finished"))
    agent = pi.background(isolation="worktree")
    eventually(ready.exists, WAIT)
    os.kill(process_status(pid_in(ready))[0], signal.SIGKILL)
    (path,) = worktrees(pi)
    assert f"its worktree is kept at {path}; `resume`" in pi.result(agent, wait=WAIT)["said"]

    assert f"its worktree is kept at {path}: git: " in pi.said("go on", resume=agent)
    assert pi.git("show", f"agent-{agent}:a") == "one\ntwo\n"
    assert Path(path, "inner/.git").is_dir()


def test_without_a_repository_or_a_commit_it_fails_and_starts_nothing(casper, pi):
    assert f"needs a git repository, and there is none at {casper.cwd}" in pi.failure(isolation="worktree")
    pi.git("init", "-q")
    assert "a worktree needs a commit" in pi.failure(isolation="worktree")
    assert "which is inside" in pi.failure(isolation="worktree", env={"XDG_STATE_HOME": str(casper.cwd / "state")})
    assert not pi.model.requests
