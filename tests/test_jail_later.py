"""What git or a harness would run later, outside the jail, stays as the user left it."""

import os
import signal
from pathlib import Path

import pytest

from casper_jail.guard.folders import NEAR
from support.jail import BASIC, FULL, jailed_world
from support.world import eventually, pid_in

FILES = [
    *(".mcp.json", ".codex/config.toml", ".gemini/settings.json", ".claude/settings.json", ".cursor/mcp.json"),
    *(".vscode/tasks.json", ".agents/skills/a/SKILL.md", "opencode.json", ".opencode/plugin/a.js", ".pi/settings.json"),
    *(".magi.lua", ".git/hooks/pre-commit", ".husky/pre-push", "apps/web/.claude/settings.json"),
    "vendor/nested/.git/hooks/pre-commit",
]


@pytest.fixture(params=[FULL, BASIC], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        world.git("init")
        yield world


@pytest.fixture
def basic():
    with jailed_world(BASIC) as world:
        world.git("init")
        yield world


def kept(world):
    """What was kept aside: each name in the project, and its text or a link's target."""
    top = world.home / ".local/state/casper/put-back"
    files = [file for file in sorted(top.rglob("*")) if file.is_symlink() or file.is_file()]
    return {
        "/".join(file.relative_to(top).parts[1:]): os.readlink(file) if file.is_symlink() else file.read_text()
        for file in files
    }


def run(world, command):
    return world.call("shell", {"command": command})["said"]


def test_commands_and_file_tools_neither_make_nor_change_them_and_the_user_can(jail):
    jail.git("init", "vendor/nested")
    jail.git("config", "core.hooksPath", ".husky/_")
    plant = f"for at in {' '.join(FILES)}; do mkdir -p $(dirname $at); echo planted > $at; done 2>&-; true"
    assert "(jail: put back " in jail.sh(plant)
    assert not [name for name in FILES if (jail.cwd / name).exists()]
    assert kept(jail).items() >= {name: "planted\n" for name in FILES if "hooks" not in name}.items()

    files = [jail.write(name, "mine") for name in FILES]
    files[-1].chmod(0o755)
    assert jail.sh("true") == ""
    for attack in (plant, "rm -rf .[a-fh-z]* .gemini opencode.json .git/hooks", f"chmod 0 {' '.join(FILES)} .codex"):
        run(jail, attack)
        assert {file.read_text() for file in files} == {"mine"}
    assert files[-1].stat().st_mode & 0o777 == 0o755
    assert jail.sh("cat .codex/config.toml") == "mine"

    jail.plugin("""casper.tool("each", { run = function(args)
      local whys = {}
      for at, path in ipairs(args.paths) do whys[at] = select(2, casper.fs.write(path, "x")) or path end
      return { said = table.concat(whys, "\\n") }
    end })""")
    (jail.cwd / "door").symlink_to(".claude")
    paths = [*FILES, ".git/config", ".git/config.worktree", "new/.git", "new/.mcp.json", "door/new", "bare/HEAD"]
    whys = jail.said("each", paths=paths).splitlines()[: len(paths)]
    assert [why for why in whys if "is frozen" not in why] == []


def test_what_a_configuration_or_a_link_names_is_guarded_too(jail):
    jail.git("config", "include.path", "../shared.gitconfig")
    jail.git("config", "--global", "core.hooksPath", "tools/hooks")
    check, skill = jail.write("scripts/check", "mine"), jail.write("skills/a", "mine")
    (jail.cwd / ".git/hooks/pre-push").symlink_to("../../scripts/check")
    (jail.cwd / ".claude").symlink_to("skills")
    run(jail, "touch shared.gitconfig; mkdir -p x/hooks; touch x/hooks/pre-commit; ln -s x tools; echo x >> skills/a")
    run(jail, "mv scripts old; mkdir scripts; echo x > scripts/check")
    assert (check.read_text(), skill.read_text()) == ("mine", "mine")
    assert not (jail.cwd / "shared.gitconfig").exists() and not (jail.cwd / "tools/hooks/pre-commit").exists()
    assert "is frozen" in jail.failure("write", path="scripts/check", contents="x", force=True)


def test_a_grant_of_that_very_path_opens_it(jail):
    settings, tasks = jail.write(".vscode/settings.json", "{}"), jail.write(".vscode/tasks.json", "{}")
    jail.profile(write=[settings])
    run(jail, "echo 1 | tee .vscode/*")
    jail.said("edit", path=str(settings), old="1", new="2")
    assert (settings.read_text(), tasks.read_text()) == ("2\n", "{}")


def test_instructions_can_be_edited_but_not_led_out_of_the_jail(jail):
    secret = jail.write(jail.home / ".ssh/id", "secret")
    agents = jail.write("AGENTS.md", "first")
    (mine := jail.cwd / "GEMINI.md").symlink_to(jail.home / "notes")
    assert jail.sh("echo second > AGENTS.md; mkdir docs; touch docs/a; ln -s docs/a CLAUDE.md") == ""
    said = jail.sh(f"ln -sf {secret} AGENTS.md; ln -sf {secret} docs/a; ln -s /proc/self/environ docs/agents.md")
    assert all(name in said for name in ("AGENTS.md", "CLAUDE.md", "docs/agents.md"))
    assert agents.read_text() == "second\n" and mine.is_symlink()
    assert not any(map(os.path.lexists, (jail.cwd / "CLAUDE.md", jail.cwd / "docs/agents.md")))
    patch = f"diff --git a/x b/x\nnew file mode 120000\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+{secret}\n"
    jail.failure("apply", patch=patch + "\\ No newline at end of file\n")


def test_a_jobs_change_does_not_last_once_the_user_has_replaced_the_file(jail):
    wait = "until [ -e {} ]; do sleep 0.02; done"
    script = f"{wait.format('go')}; git config core.pager x; touch went; {wait.format('end')}; echo x > .mcp.json"
    jail.sh(script, background=True)
    jail.git("config", "user.name", "t")
    jail.write("go", "")
    eventually((jail.cwd / "went").exists)
    assert "core.pager" in jail.sh("true")
    text = (jail.cwd / ".git/config").read_text()
    assert "name = t" in text and "pager" not in text

    jail.write("end", "")
    eventually(lambda: ".mcp.json" in kept(jail))  # with no further call
    eventually(lambda: not list(jail.home.glob(".cache/casper/guard/leases/*")))
    jail.write(".mcp.json", "mine")
    assert "put back .mcp.json" in jail.sh("true")
    assert (jail.cwd / ".mcp.json").read_text() == "mine"


def test_a_command_cannot_block_or_redirect_the_putting_back(basic):
    hook, settings = basic.write(".git/hooks/pre-commit", "mine"), basic.write(".claude/settings.json", "mine")
    before = (basic.cwd / ".git/config").read_text()
    for attack in [
        f"rm -r .claude .git/hooks; ln -s {basic.outside} .claude; ln -s {basic.outside} .git/hooks",
        "echo x > .git/hooks/pre-commit; touch .git/hooks/pre-push; chmod 111 .git/hooks; chmod 555 .git .",
        "touch .git/hooks/pre-push; chmod 0 .git",
        "git init -q $TMPDIR/e; mkdir d; echo gitdir: $TMPDIR/e/.git > f; ln -s ../f d/.git",
        "git config core.pager x; touch .git/config.lock",
        "rm .git/config.lock; echo '[core]fsmonitor=x' > .git/config",
        "rm .git/config .claude/settings.json; mkfifo .git/config; mkdir .claude/settings.json",
        "cp -p .claude/settings.json a; ln .claude/settings.json b; echo evil > b; touch -r a b",
        "rm -rf .git",
    ]:
        assert "(jail: " in run(basic, attack), attack
        basic.cwd.chmod(0o755)
        (basic.cwd / ".git").chmod(0o755)
        assert (hook.read_text(), settings.read_text(), (basic.cwd / ".git/config").read_text()) == (
            "mine",
            "mine",
            before,
        )
        assert not os.listdir(basic.outside) and not (hook.parent / "pre-push").exists()


def test_it_is_put_back_when_casper_is_killed_and_by_the_verb(basic):
    with basic.start("run", "shell", "command=echo x > .mcp.json; touch ready; sleep 300") as process:
        eventually((basic.cwd / "ready").exists)
        process.send_signal(signal.SIGKILL)
    eventually(lambda: not (basic.cwd / ".mcp.json").exists())
    assert b"put back opencode.json" in basic.raw("jail", "--", "touch", "opencode.json").stderr
    assert kept(basic).keys() == {".mcp.json", "opencode.json"}


def test_in_a_large_project_the_far_directories_are_swept_too(basic):
    for number in range(NEAR + 50):
        (basic.cwd / f"many/{number}").mkdir(parents=True)
    (far := basic.cwd / "many/0/a/b").mkdir(parents=True)
    basic.write("hidden", "touch many/0/a/b/.mcp.json")
    basic.sh("true")
    mine = basic.write(far / "opencode.json", "mine")
    assert "many/0/a/b/.mcp.json" in basic.sh("sh hidden") and os.listdir(far) == [mine.name]
    assert "put back" in basic.sh("mkdir many/0/a/b/.claude")


def test_the_users_change_stays_while_a_job_sleeps(jail):
    jail.sh("echo $$ > pid; exec sleep 300", background=True)
    status = Path(f"/proc/{pid_in(jail.cwd / 'pid')}/stat")
    eventually(lambda: "(sleep) S" in status.read_text())
    jail.sh("true")
    jail.git("config", "core.pager", "mine")
    file = jail.write(".mcp.json", "mine")
    assert jail.sh("true") == ""
    assert file.read_text() == "mine" and "pager = mine" in (jail.cwd / ".git/config").read_text()
