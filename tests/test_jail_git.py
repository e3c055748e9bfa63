"""git works in the jail wherever it starts, and only what runs nothing reaches its real configuration."""

import pytest

from support.jail import BASIC, FULL, jailed_world


@pytest.fixture(params=[FULL, BASIC], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        world.write(world.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        world.git("init", "-b", "main")
        world.write(".gitignore", "*.log\n")
        world.write("apps/web/index", "needle\n")
        world.git("add", ".")
        world.git("commit", "-m", "first")
        yield world


def config(world):
    return world.git("config", "--local", "--list").splitlines()


def test_from_a_subfolder_git_commits_and_only_the_standard_jail_writes_the_whole_tree(jail):
    top, jail.cwd = jail.cwd, jail.cwd / "apps/web"
    jail.write("build.log", "needle\n")
    assert "build.log" not in jail.said("grep", pattern="needle")
    assert jail.sh("echo more >> index && git status -s && git commit -qam second && cat ../../.gitignore").split() == [
        *("M", "index", "*.log")
    ]
    jail.failure("shell", command="touch ../../new")
    jail.profile(reach="allowed")
    jail.sh("touch ../../new")
    assert (top / "new").exists() and "second" in jail.git("log")

    # The root can now be replaced, and the next call must not follow.
    jail.write(jail.outside / "secret", "made-up")
    jail.sh(f"cd .. && mv web moved && ln -s {jail.outside} web")
    assert "made-up" not in jail.call("cat", {"path": "secret"})["said"]


def test_a_repository_that_holds_home_stays_closed(jail):
    jail.git("init", jail.home)
    jail.cwd = jail.write(jail.home / "work/file", "").parent
    jail.profile(reach="allowed")
    assert jail.sh("{ cat ~/.git/HEAD; touch ~/new; touch made; } 2>&-; echo *").startswith("file made")
    assert not (jail.home / "new").exists()


def test_a_linked_git_counts_unless_a_command_could_have_made_it(jail):
    store = jail.outside / "store.git"
    (jail.cwd / ".git").rename(store)
    (jail.cwd / ".git").symlink_to(store)
    jail.sh("git commit -q --allow-empty -m second && git remote add origin ../nowhere")
    assert "second" in jail.git("log") and "remote.origin.url=../nowhere" in config(jail)
    jail.call("shell", {"command": f"touch {store}/hooks/pre-commit"})
    assert not (store / "hooks/pre-commit").exists()

    jail.git("init", "--separate-git-dir", jail.outside / "later.git", "later")  # by the user, between calls
    for _ in range(2):
        assert not jail.call("shell", {"command": "git status"}, cwd=str(jail.cwd / "later")).get("failed")
        jail.sh("true")

    # The tmp is not guarded, so there a pointer outlasts its command.
    jail.git("init", jail.outside / "private")
    made = jail.sh(f"mkdir $TMPDIR/p && ln -s {jail.outside}/private/.git $TMPDIR/p/.git && echo $TMPDIR/p")
    assert jail.call("shell", {"command": "cat .git/HEAD"}, cwd=made)["failed"]


def test_remotes_upstreams_and_renames_are_recorded_and_what_would_run_is_not(jail):
    jail.git("init", "--bare", remote := jail.outside / "remote.git")
    jail.profile(write=[remote])
    with (jail.cwd / ".git/config").open("a") as file:
        file.write("# mine\n[alias]\n\tst = status\n")
    said = jail.sh(f"git remote add origin {remote} && git push -qu origin main && git branch -m trunk && echo ok")
    assert said == "ok"
    assert {"branch.trunk.remote=origin", f"remote.origin.url={remote}", "alias.st=status"} <= set(config(jail))
    before = (jail.cwd / ".git/config").read_text()
    assert "# mine" in before and '"main"' not in before

    said = jail.sh("git config core.fsmonitor x; git remote add bad 'ext::sh -c x'; git config --unset alias.st")
    assert all(key in said for key in ("core.fsmonitor", "remote.bad.url", "alias.st"))
    assert not {"core.fsmonitor=x", "remote.bad.url=ext::sh -c x"} & set(config(jail))
    assert "alias.st=status" in config(jail)
    assert "fsmonitor = x" in next(jail.home.glob(".local/state/casper/put-back/*/.git/config")).read_text()

    jail.sh("cp -a . $TMPDIR/copy && git -C $TMPDIR/copy remote remove origin")
    assert "origin" in jail.git("remote") and not list(jail.cwd.glob(".git/jail-config/*"))

    jail.git("config", "diff.external", "mine")
    assert jail.sh("git config diff.external; git config core.fsmonitor; git rev-parse --abbrev-ref @{u}").split() == [
        *("mine", "origin/main")
    ]


def test_a_submodule_is_initialised_guarded_and_worked_in(jail):
    jail.git("config", "--global", "protocol.file.allow", "always")
    jail.git("clone", jail.cwd, library := jail.outside / "library")
    jail.git("submodule", "add", library, "vendor/library")
    jail.git("commit", "-m", "second")
    jail.git("clone", jail.cwd, jail.root / "clone")
    jail.cwd = jail.root / "clone"
    jail.configure(jail={"read": [str(library)]})
    assert jail.sh("git submodule -q update --init && cat vendor/library/apps/web/index") == "needle"
    assert f"submodule.vendor/library.url={library}" in config(jail)
    assert jail.git("status", "-s") == ""

    module = jail.cwd / ".git/modules/vendor/library"
    jail.cwd /= "vendor/library"
    jail.sh("git switch -qc work && git commit -q --allow-empty -m third && git remote add other ../other")
    jail.call(
        "shell", {"command": f"git config core.pager x; git config core.worktree ~; touch {module}/hooks/pre-push"}
    )
    assert "third" in jail.git("log") and "remote.other.url=../other" in config(jail)
    assert "pager" not in (module / "config").read_text() and not (module / "hooks/pre-push").exists()
    assert jail.git("rev-parse", "--show-toplevel").strip() == str(jail.cwd)


def test_what_commands_make_clones_worktrees_and_sparse_checkouts_works_and_runs_nothing(jail):
    script = (
        "git clone -q . inner && git worktree add -q tree && git -C tree sparse-checkout set apps && cp -r inner copy"
    )
    assert jail.sh(script) == ""
    assert jail.git("status", "-s", cwd=jail.cwd / "tree") == ""
    assert jail.git("remote", cwd=jail.cwd / "copy") == "origin\n"
    said = jail.sh(
        "git -C tree config --worktree core.pager x; git init -q a/b; git -C a/b config core.fsmonitor x;"
        "touch a/b/.git/hooks/post-checkout; echo ../../../inner/.git > .git/worktrees/tree/commondir"
    )
    assert all(name in said for name in ("core.pager", "core.fsmonitor", "post-checkout", "commondir"))
    assert "x" not in [
        line.partition("=")[2] for at in ("tree", "a/b") for line in jail.git("-C", at, "config", "-l").split()
    ]
    assert jail.sh("mv inner moved && rm -rf copy a && git worktree remove tree && git -C moved status -s") == ""


def test_a_switch_that_cannot_update_a_guarded_file_is_named_and_so_is_a_commit_that_reverts_it(jail):
    for branch, text in (("main", "old"), ("other", "new")):
        jail.git("checkout", "-B", branch)
        jail.write(".pi/settings.json", text)
        jail.write("file", text)
        jail.git("add", ".")
        jail.git("commit", "-m", text)
    jail.git("switch", "main")
    assert "git could not update .pi/settings.json, which" in jail.sh("git switch -q other 2>/dev/null")
    jail.sh("git add .pi && git switch -q main && git switch -q other 2>/dev/null")
    assert "(jail" not in jail.sh("echo more >> file; git commit -qm fine file")
    assert "this commit REVERTS .pi/settings.json to" in jail.sh("git commit -qam wrong")
    if jail.machine.level == "full":  # at the basic level the file is git's until the command ends
        script = "git reset -q HEAD~; git checkout -qf main; git switch -q other; git commit -qam wrong"
        assert "REVERTS" in jail.sh(script)

    jail.write(".pi/settings.json", "the user's")
    assert "(jail" not in jail.sh("git switch -qc third && git commit -qam meant")


def test_a_remote_that_a_command_made_takes_pushes_and_keeps_no_hook(jail):
    hook = "printf '#!/bin/sh\\ntouch ~/ran' > $at/hooks/pre-receive; chmod +x $at/hooks/pre-receive"
    jail.sh(f"for at in $TMPDIR/r.git .git/r.git; do git init -q --bare $at; {hook}; done")
    assert "pre-receive" in jail.sh("git remote add a $TMPDIR/r.git; git remote add b .git/r; git remote add c later")
    assert jail.sh("git push -q a main") == ""
    jail.sh(f"at=$TMPDIR/c; git init -q --bare $at; {hook}; ln -s $at later")
    for remote in "abc":
        jail.git("push", remote, "main:other")
    assert not (jail.home / "ran").exists()
