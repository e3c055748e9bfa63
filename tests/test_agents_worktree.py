"""`isolation = "worktree"`, with real git."""

import json
import os
import shutil
import signal

import pytest

from support.agents import STANDARD, WAIT, Agents, holder_of, id_in, shell
from support.mcp_wire import Wire
from support.model import Say, Use

AS_CHILD = "git -c user.name=c -c user.email=c@c"


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi.knowing_its_models()


def worktrees(casper):
    return list(casper.home.glob(".local/state/casper/worktrees/*/*"))


def test_the_work_comes_back_on_a_branch_and_the_parent_is_untouched(casper, pi):
    ignored = "*.log\ndist/\nnode_modules/\n__pycache__/\n.venv/\n"
    pi.commit(**{"src/a.txt": "one\n", "src/gone.txt": "old\n", ".gitignore": ignored, ".vscode/settings.json": "{}"})
    pi.git("config", "user.name", "Only Here")
    pi.git("config", "user.email", "here@example.com")
    pi.extension("where", 'return {content: [{type: "text", text: ctx.cwd}]}')
    casper.write("src/a.txt", "uncommitted\n")
    casper.write("node_modules/lib.js", "borrowed\n")
    casper.write(".git/info/exclude", "*.mine\n")
    casper.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before = pi.git("rev-parse", "main"), (casper.cwd / ".git/index").read_bytes()
    casper.env["GIT_INDEX_FILE"] = str(casper.cwd / ".git/index")
    repository, casper.cwd = casper.cwd, casper.cwd / "src"
    rebuilt = (
        "mkdir -p dist node_modules/x lib/__pycache__ .venv; touch node_modules/x/y lib/__pycache__/z .venv/pyvenv.cfg"
    )
    uses = [
        shell(f"pwd; cat a.txt {repository}/node_modules/lib.js; git diff main; echo two >> a.txt; git rm -q gone.txt"),
        shell(f"{rebuilt}; touch 'new é.txt' build.log x.mine; echo built > dist/app"),
        shell(f"echo lost > {casper.cwd}/a.txt"),
        shell(f"cd {repository}; {AS_CHILD} commit -qam Moved --no-verify"),
        Use("write", path=str(casper.cwd / "b.txt"), contents="by its full path"),
        Use("where"),
    ]
    pi.model.script(uses, Say("changed"))

    said = pi.said(isolation="worktree", description="Add a line")

    branch, request = f"agent-{id_in(said)}", pi.model.requests[-1]
    (path,) = worktrees(casper)
    assert request.results[0].split()[:3] == [f"{path}/src", "one", "borrowed"] and request.results[-1] == f"{path}/src"
    assert f"a git worktree of your own, {path}," in request.system
    assert f"(its jail refused it: {casper.cwd}/a.txt " in said
    assert "(uncommitted work was left out of its worktree: src/a.txt)" in said
    assert f"(its work is on the branch {branch}, not merged: 3 files changed, 1 insertion(+), 1 deletion(-))" in said
    assert f"(files that git ignores are kept for 14 days in {path}: src/build.log, src/dist/, src/x.mine)" in said
    assert {str(each.relative_to(path / "src")) for each in (path / "src").rglob("*")} == {
        "build.log",
        "dist",
        "dist/app",
        "x.mine",
    }
    assert os.listdir(path) == ["src"]
    assert pi.git("show", f"{branch}:src/a.txt") == "one\ntwo\n"
    assert pi.git("log", "--format=%s by %an", branch) == "Add a line by Only Here\nA commit by Tester\n"
    assert (casper.cwd / "a.txt").read_text() == "uncommitted\n" and not (casper.cwd / "b.txt").exists()
    assert (pi.git("rev-parse", "main"), (repository / ".git/index").read_bytes()) == before

    assert casper.call("cat", {"path": f"{path}/src/dist/app"}, env={"CASPER_JAIL": STANDARD})["said"] == "built\n"
    os.utime(casper.home / f".local/state/casper/agents/{id_in(said)}", (0, 0))
    pi.define("apart", "---\nisolation: worktree\n---\n")
    said = pi.said(kind="apart")
    assert "(it changed nothing, so it has no branch)" in said and "coding assistant" in pi.model.requests[-1].system
    assert (pi.git("branch"), worktrees(casper)) == (f"  {branch}\n* main\n", [])
    here = pi.said(kind="apart", isolation="none")
    assert "has no worktree, and cannot move to one" in pi.failure(resume=id_in(here), isolation="worktree")


def test_through_a_plain_server_three_agents_change_one_file_and_the_parent_merges(casper, pi):
    pi.commit(colours="red\n\n\n\ngreen\n\n\n\nblue\n")

    def answer(request):
        name = request.prompts[0]
        return Say("done") if request.turn else Use("edit", path="colours", old=name, new=name.upper())

    pi.model.answer = answer
    with Wire(casper) as wire:
        tasks = [pi.arguments(name, isolation="worktree", run_in_background=True) for name in ("red", "green", "blue")]
        agents = [id_in(wire.said("agent", **task)) for task in tasks]
        for agent in agents:
            assert f"on the branch agent-{agent}, not merged: 1 file" in wire.said(
                "agent_result", agent_id=agent, wait=WAIT
            )
        wire.said("shell", command=" && ".join(f"{AS_CHILD} merge -q --no-edit agent-{agent}" for agent in agents))
    assert (casper.cwd / "colours").read_text().split() == ["RED", "GREEN", "BLUE"]
    assert not worktrees(casper)


def test_a_stopped_childs_work_is_kept_and_resumed(casper, pi):
    pi.commit(**{"a": "one\n", ".gitignore": "out\n"})
    casper.env["CASPER_JAIL"] = STANDARD
    own_commit = f"git switch -qc aside; echo two >> a; {AS_CHILD} commit -qam Own"
    gate = pi.model.hold(Say("never"))
    steps = [shell(f"{own_commit}; echo three >> a; echo four > out; touch .git/index.lock"), gate]
    pi.model.script(*steps, shell("cat out >> a"), Say("finished"))
    agent = pi.background(isolation="worktree")
    assert gate.asked.wait(WAIT)

    assert f"on the branch agent-{agent}" in casper.said("agent_steer", agent_id=agent, stop=True)
    assert pi.git("show", f"agent-{agent}:a") == "one\ntwo\nthree\n"
    assert "3 insertions" in pi.said("go on", resume=agent)
    assert pi.git("log", "--format=%s", f"agent-{agent}") == "a test agent\na test agent\nOwn\nA commit\n"


def test_a_worktree_stays_when_its_work_is_on_no_branch_of_the_parents(casper, pi):
    pi.commit(a="one\n")
    gate = pi.model.hold(Say("never"))
    nested = f"git stash drop -q; git init -q inner; {AS_CHILD} -C inner commit -q --allow-empty -m Inner"
    stash = f"echo three >> a; {AS_CHILD} stash -q; echo two >> a"
    pi.model.script(shell(stash), gate, Say("finished"), shell(nested), Say("finished"))
    agent = pi.background(isolation="worktree")
    assert gate.asked.wait(WAIT)
    os.kill(holder_of(casper, agent), signal.SIGKILL)
    (path,) = worktrees(casper)
    assert f"its worktree is kept at {path}; `resume`" in pi.result(agent)["said"]

    assert f"its worktree is kept at {path}: it has commits on another branch or in its stash" in pi.said(resume=agent)
    assert f"its worktree is kept at {path}: it holds another repository, inner" in pi.said(resume=agent)
    assert pi.git("show", f"agent-{agent}:a") == "one\ntwo\n"
    assert (path / "inner/.git").is_dir()


def test_a_filter_that_a_child_plants_runs_only_in_its_jail(casper, pi):
    pi.commit(a="one\n")
    ran = casper.root / "ran"
    ran.mkdir()
    pi.model.script(gate := pi.model.hold(Say("done")))
    agent = pi.background(isolation="worktree")
    assert gate.asked.wait(WAIT)
    (path,) = worktrees(casper)

    def git(*words):
        return pi.git("-C", path, *words)

    def plant(config, name):
        git("config", "--file", config, "filter.x.clean", f"touch {ran}/{name}; cat")

    # As the files stand while a command still runs, before the jail has taken any back.
    git("init", "-q", "inner")
    for name in (".gitattributes", "inner/.gitattributes", "inner/a"):
        casper.write(path / name, "a filter=x\n")
    git("-C", "inner", "add", ".")
    git("-C", "inner", "commit", "-qm", "Inner")
    git("update-index", "--add", "inner")
    plant("inner/.git/config", "nested")
    shutil.copytree(path / ".git", path / "common")
    plant("common/config", "common")
    (path / ".git").rename(path / "moved")
    casper.write(path / ".git", "gitdir: moved\n")
    casper.write(path / "moved/commondir", "../common\n")
    casper.write(path / "a", "two\n")
    casper.write(path / "inner/a", "b filter=x\n")
    shutil.copytree(path, control := casper.root / "control", symlinks=True)
    gate.release()

    assert "its worktree is kept" in pi.result(agent)["said"] and not os.listdir(ran)
    pi.git("-C", control, "add", "--all")
    assert set(os.listdir(ran)) == {"nested", "common"}


def test_a_linked_worktree_that_the_first_release_kept_is_resumed(casper, pi):
    pi.commit(a="one\n")
    state, agent = casper.home / ".local/state/casper", "a00000001"
    path = state / "worktrees" / agent
    pi.git("worktree", "add", "-qb", f"agent-{agent}", path)
    casper.write(path / "a", "uncommitted\n")
    worktree = {"repository": str(casper.cwd), "path": str(path), "branch": f"agent-{agent}"}
    worktree["base"] = pi.git("rev-parse", "HEAD").strip()
    record = {
        "type": "general-purpose",
        "description": "old",
        "model": "mock/mock-haiku",
        "caller": "s0",
        "state": "failed",
    }
    casper.write(state / f"agents/{agent}/record.json", json.dumps(record))
    casper.write(state / f"agents/{agent}/recipe.json", json.dumps({"cwd": str(casper.cwd), "worktree": worktree}))
    pi.model.script(shell(f"echo more >> a; echo lost > {casper.cwd}/a"), Say("done"))

    assert "not merged: 1 file" in pi.said(resume=agent)

    assert (pi.git("show", f"agent-{agent}:a"), (casper.cwd / "a").read_text()) == ("uncommitted\nmore\n", "one\n")
    assert not path.exists() and len(pi.git("worktree", "list").splitlines()) == 1


def test_without_a_repository_or_a_commit_it_fails_and_starts_nothing(casper, pi):
    assert f"needs a git repository, and there is none at {casper.cwd}" in pi.failure(isolation="worktree")
    pi.git("init", "-q")
    assert "a worktree needs a commit" in pi.failure(isolation="worktree")
    pi.commit(**{".gitattributes": "z filter=broken\n", "a": "", "z": ""})
    pi.git("config", "filter.broken.smudge", "false")
    pi.git("config", "filter.broken.required", "true")
    assert "smudge filter broken failed" in pi.failure(isolation="worktree") and not worktrees(casper)
    assert "which is inside" in pi.failure(isolation="worktree", env={"XDG_STATE_HOME": str(casper.cwd / "state")})
    assert not pi.model.requests
