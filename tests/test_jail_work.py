"""Ordinary work goes on in the jail, with magi's profile and no setting."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.jail import BASIC, EVERY_MACHINE, FULL, Machine, jailed_world
from support.model import Say, Use
from support.pi import Pi
from support.world import eventually, program

OLDEST = [Machine("full", 2), Machine("basic", 3)]


@pytest.fixture(params=[FULL, BASIC, *OLDEST], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        world.as_magi()
        yield world


def identify(world):
    world.write(world.home / ".gitconfig", "[include]\n  path = .gitconfig-work\n")
    world.write(world.home / ".gitconfig-work", "[user]\n  name = Test\n  email = test@example.invalid\n")


CONCURRENT = """
import asyncio, multiprocessing, os, tempfile

async def echo():
    server = await asyncio.start_server(lambda reader, writer: writer.write(b"asyncio\\n"), "127.0.0.1", 0)
    reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname())
    print((await reader.readline()).decode(), await asyncio.to_thread(str, "thread"))

if __name__ == "__main__":
    asyncio.run(echo())
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(abs, [-1, -2]))
    os.openpty()
    tempfile.TemporaryFile().write(b"x")
"""


@pytest.mark.parametrize("machine", EVERY_MACHINE, ids=str)
def test_git_python_a_terminal_and_a_toolchain_under_home(machine):
    with jailed_world(machine) as world:
        world.as_magi()
        identify(world)
        world.git("init")
        world.write("src/concurrent_work.py", CONCURRENT)
        world.write(world.home / ".nvm/lib/tool.sh", "echo toolchain")
        world.write(world.home / ".local/bin/tool", "#!/bin/sh\n. ~/.nvm/lib/tool.sh\n").chmod(0o755)
        world.env["PATH"] += f":{world.home}/.local/bin"
        world.sh("git add . && git commit -qm first && git gc -q && cd src && export CARRIED=carried")
        said = world.sh("python concurrent_work.py && tool && echo $CARRIED >/dev/stdout")
        assert said.split() == ["asyncio", "thread", "1", "2", "toolchain", "carried"]
        assert "/dev/" in world.said("term", command="tty && echo hi >/dev/tty; sleep 300", until="hi")
        assert world.git("status", "--short", "--ignored") == ""
        assert sorted(os.listdir(world.cwd)) == [".git", "src"]
        assert not list(world.cwd.rglob("*.lock"))


def test_git_reads_what_its_configuration_includes_however_that_is_written(jail):
    jail.write(jail.home / ".gitconfig", "[include]\r\n\tpath = ~/first  # the office\r\n")
    jail.write(jail.home / "first", '[Include] path = "second #2" ; nested\n[include]\n# path = secret\n')
    jail.write(jail.home / "second #2", '[user]\nname = Deep\n[includeIf "gitdir:/none/"]\npath = first\n')
    jail.write(jail.home / "secret", "")
    assert jail.sh("git config user.name && ! cat ~/secret 2>errors") == "Deep"


def test_what_the_variables_that_are_let_in_name_can_be_read(jail):
    jail.env["SSL_CERT_FILE"] = str(jail.write(jail.home / "company.pem", "certificate\n"))
    jail.env["JAVA_HOME"] = str(jail.write(jail.home / ".sdkman/java/release", "java\n").parent)
    assert jail.sh("cat $SSL_CERT_FILE $JAVA_HOME/release").split() == ["certificate", "java"]


def test_a_linked_worktree_commits_to_its_repository(jail):
    identify(jail)
    main = jail.outside / "main"
    jail.git("init", main)
    jail.git("commit", "--allow-empty", "-m", "first", cwd=main)
    jail.git("worktree", "add", "-b", "work", jail.cwd, cwd=main)
    jail.sh(f"touch new && git add new && git commit -qm second && ! touch {main}/new 2>/dev/null")
    assert jail.git("log", "-1", "--format=%s", "work", cwd=main) == "second\n"
    if jail.machine.level == "full":
        jail.sh(f"! touch {main}/.git/hooks/pre-commit && ! touch .git")


@pytest.mark.parametrize("machine", OLDEST[1:], ids=str)
def test_venv_pip_and_pytest(machine):
    with jailed_world(machine) as world:
        world.as_magi()
        with zipfile.ZipFile(world.cwd / "tiny-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny.py", "print('installed')")
            wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
            wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr("tiny-1.dist-info/RECORD", "")
        world.write("test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'a').write_text('')\n")
        install = "python -m venv --without-pip env && pip --python env/bin/python install -q --no-index *.whl"
        assert "installed" in world.sh(f"{install} && env/bin/python -c 'import tiny'")
        assert "1 passed" in world.sh("pytest -q test_it.py")


def test_gcc(jail):
    program("gcc")
    jail.write("main.c", '#include <stdio.h>\nint main(void) { puts("compiled"); }\n')
    assert jail.sh("gcc main.c && ./a.out") == "compiled"


@pytest.mark.parametrize("machine", OLDEST[:1], ids=str)
def test_npm(machine):
    program("npm")
    with jailed_world(machine) as world:
        world.as_magi()
        world.write(world.home / ".npmrc", "//example.invalid/:_authToken=made-up\n")
        world.write("tiny/package.json", '{"name":"tiny","version":"1.0.0"}')
        world.write("tiny/index.js", "console.log('required')")
        world.write("package.json", json.dumps({"scripts": {"test": "node -r tiny -e 0"}}))
        command = "npm pack -s ./tiny && npm install -s --offline --no-audit ./tiny-1.0.0.tgz && npm test -s"
        assert world.sh(command).endswith("required")


@pytest.mark.parametrize("machine", OLDEST[:1], ids=str)
def test_cargo(machine):
    program("cargo")
    with jailed_world(machine) as world:
        world.as_magi()
        world.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
        world.write("Cargo.toml", '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"\n')
        world.write("src/main.rs", 'fn main() { println!("built"); }')
        assert world.sh("cargo run -q") == "built"


SERVER = "python -c \"import socket; s = socket.create_server(('127.0.0.1', 8000)); open('ready', 'w'); {}\""
ANSWER = "[s.accept()[0].send(b'served') for _ in range(9)]"


@pytest.mark.parametrize("machine", [FULL, OLDEST[0]], ids=str)
@pytest.mark.parametrize("tool", ["shell", "term"])
def test_without_reach_the_next_call_reaches_a_dev_server(machine, tool):
    with jailed_world(machine) as world:
        world.said(tool, command=SERVER.format(ANSWER), **({"background": True} if tool == "shell" else {}))
        eventually((world.cwd / "ready").exists)
        fetch = "cat </dev/tcp/127.0.0.1/8000"
        assert world.sh(fetch).startswith("served")  # and then, if nothing has yet, who can reach it
        assert world.sh(f"! touch {world.outside}/new 2>errors && {fetch}") == "served"
        assert world.call("shell", {"command": fetch}, cwd=str(world.outside))["failed"]  # another project's jail


def test_tmp_is_private_and_lasts_and_file_tools_see_it():
    with jailed_world(FULL, parent="/tmp") as world:
        name = f"/tmp/{world.root.name}-private"
        world.sh(f"mkdir {name} && cd {name} && echo kept > file")
        assert world.sh("cat file") == "kept"
        assert "kept" in world.said("cat", path=f"{name}/file")
        assert not os.path.exists(name)
        assert "/tmp is private" in world.failure("cat", path=str(world.write(world.outside / "file", "")))
        world.said("write", path="inside", contents="")
        assert os.listdir(world.cwd) == ["inside"]


def test_saved_output_can_be_read(jail):
    path = jail.sh("seq 200000").split()[-1]
    assert "100000" in jail.said("grep", pattern="^100000$", path=path)
    assert jail.sh(f"wc -l < {path}") == "200000"
    assert jail.call("shell", {"command": f"echo >> {path}"})["failed"]


def test_an_idle_tmp_is_removed_when_another_is_made(jail):
    jail.profile()
    jail.sh(f"ln -s {jail.outside} $TMPDIR/link")
    jail.write(jail.outside / "file", "")
    (idle,) = (jail.home / ".cache/casper/tmp").iterdir()
    os.utime(idle, (0, 0))
    jail.call("shell", {"command": "true"}, cwd=str(jail.outside))
    assert not idle.exists() and (jail.outside / "file").exists()


def test_pi_edits_tests_and_commits_a_project():
    with jailed_world(Machine("full", root=os.geteuid() == 0)) as world, Pi(world) as pi:
        identify(world)
        world.git("init")
        world.write("add.py", "def add(a, b):\n    return a - b\n")
        world.write("test_add.py", "from add import add\n\ndef test_add():\n    assert add(1, 2) == 3\n")
        results = pi.install_extension().results(
            Use("edit", path="add.py", old="a - b", new="a + b"),
            Use("shell", command="python -m pytest -q && git add *.py && git commit -qm 'Mend add'"),
            Use("cat", path=str(pi.directory / "models.json")),
            Say("done"),
        )
        assert "1 passed" in results[1]
        assert "models.json cannot be read" in results[2]
        assert "a + b" in world.git("show", "HEAD:add.py")


def test_the_verb_runs_a_program_with_its_streams_and_status(jail):
    del jail.env["CASPER_JAIL"]
    done = jail.raw("jail", "--", "sh", "-c", 'cat; echo "$0" >&2; touch made; exit 7', "--json", stdin=b"in")
    assert (done.returncode, done.stdout, done.stderr) == (7, b"in", b"--json\n")
    assert jail.raw("jail", "--", "sh", "-c", "kill -9 $$").returncode == 137
    assert jail.raw("jail", "--", "no-such-program").returncode == 127
    assert b"put back .pi" in jail.raw("jail", "--", "touch", ".pi").stderr
    for wrong in (["--wide", "--", "true"], ["--write", "--", "true"], ["--"]):
        done = jail.raw("jail", *wrong)
        assert done.returncode == 125 and b"Usage" in done.stderr
    (row,) = jail.verb("jail", "--reach")["result"]
    assert (row["level"], row["root"], row["reach"]) == (jail.machine.level, str(jail.cwd), True)


def test_the_verbs_flags_widen_and_narrow_it(jail):
    del jail.env["CASPER_JAIL"]
    jail.write(jail.home / "book", "")
    jail.env["WANTED"] = "1"
    for flags, command in [
        (["--write", str(jail.outside)], f"touch {jail.outside}/new"),
        ([f"--read={jail.home}/book"], "cat ~/book"),
        (["--env", "WANTED"], "test $WANTED"),
        (["--read-only"], "ls && touch $TMPDIR/a && ! mkdir made"),
        (["--read-only", "--read", "/"], f"cat ~/book && ls ~ {jail.outside} && ! touch {jail.outside}/other"),
    ]:
        assert jail.raw("jail", "--", "sh", "-c", command).returncode, command
        shutil.rmtree(jail.cwd / "made", ignore_errors=True)
        assert not jail.raw("jail", *flags, "--", "sh", "-c", command).returncode, command


def test_the_verb_keeps_the_terminal_and_passes_signals_on(jail):
    ours, theirs = os.openpty()
    command = "trap 'exit 9' TERM; tty -s && tty >name && touch ready; while :; do sleep 0.05; done"
    with jail.start("jail", "--", "sh", "-c", command, stdin=theirs, stdout=subprocess.DEVNULL) as process:
        try:
            eventually((jail.cwd / "ready").exists)
        finally:
            process.terminate()
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 9


def test_a_call_without_a_jail_imports_none_of_it(casper):
    request = json.dumps({"tool": "shell", "args": {"command": "true"}})
    argv = [sys.executable, "-v", "-m", "casper_cli", "run"]
    done = subprocess.run(argv, input=request, env=casper.env, cwd=casper.cwd, capture_output=True, text=True)
    assert "casper_shell.run" in done.stderr
    assert not any(name in done.stderr for name in ("casper_jail.policy", "process.confined", "process.jailed"))


@pytest.mark.parametrize("machine", [FULL, BASIC], ids=str)
def test_a_token_in_the_repositorys_configuration_stays_out_and_is_not_lost(machine):
    with jailed_world(machine) as world:
        world.profile(reach="allowed")
        world.git("init")
        world.git("remote", "add", "origin", url := "https://me:made-up-1@git.test/a.git")
        world.git("config", "http.https://git.test/.extraheader", "AUTHORIZATION: basic made-up-2")
        world.git("config", "url.https://made-up-3-with-no-user@other.test/.insteadOf", "other:")
        world.git("remote", "add", "named", "https://me@git.test/b.git")
        world.write(".git/modules/libs/a/config", "[http]\n\textraHeader = Authorization: made-up-4\n")
        assert "made-up" not in world.said("cat", path=".git/modules/libs/a/config")
        for said in (
            world.sh("git remote -v; git config --list"),
            world.said("cat", path=".git/config"),
            world.said("grep", pattern="test", path=".git/config"),
        ):
            assert "git.test/a.git" in said and "//me@git.test" in said and "made-up" not in said
        world.sh("git remote rename origin upstream")
        assert world.git("remote", "get-url", "upstream") == url + "\n"
        assert world.git("config", "--list").count("made-up") == 3
        if machine is BASIC:
            assert "*** stands for a credential in .git/config" in world.sh("git remote -v")
            assert '"token"' in world.raw("doctor").stdout.decode()
            return
        assert world.sh("grep -c made-up .git/config; true") == "0"
        assert "config" not in world.call("grep", {"pattern": "made-up", "path": ".git"})["said"]
        config = world.cwd / ".git/config"
        assert f"allow read={config}" in world.sh("echo \"could not read Username for 'https://git.test'\"")
        world.raw("allow", "--read", str(config))
        assert world.sh("grep -c made-up .git/config") == "3"
        world.raw("allow", "--remove", "--read", str(config))
        world.configure(jail={"read_only": True})
        assert world.sh("grep -c made-up .git/config; true") == "0"


def test_beside_a_project_in_tmp_nothing_seems_to_be_written():
    with jailed_world(FULL, parent="/tmp") as world:
        said = world.sh("echo > ../beside; mkdir ../outside; touch ~/.profile; touch mine /tmp/mine")
        assert said.count("Read-only file system") == 3 and "cannot be written" in said
        assert world.call("write", {"path": "../outside/a", "contents": ""})["failed"]
        said = world.said("write", path="/tmp/for-the-person", contents="here")
        assert Path(said.rpartition("finds this at ")[2].removesuffix(")")).read_text() == "here"
