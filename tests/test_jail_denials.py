"""What a model is told of the jail: a sentence before it tries, and one line on what was denied."""

import socket

import pytest

from support.jail import BASIC, FULL, jailed_world
from support.mcp_wire import Wire, request
from support.world import pid_in, program


@pytest.fixture(params=[FULL, BASIC], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        world.profile(reach="allowed")
        yield world


def note(world, command=None, tool="shell", **args):
    """The jail's one line in a reply, or nothing."""
    said = world.call(tool, args | ({"command": command} if command else {}))["said"]
    (line,) = [line for line in said.splitlines() if line.startswith("(jail: ")] or [""]
    return line.removeprefix("(jail: ").removesuffix(")")


def test_a_path_is_named_with_the_call_that_asks_whatever_the_status(jail):
    book, out = jail.write(jail.outside / "my book", ""), jail.outside
    unreadable = f"{book} cannot be read; ask with `allow read={book}`"
    assert note(jail, "cat '../outside/my book' 2>&1 | tail -3") == unreadable
    assert note(jail, tool="cat", path=str(book)) == unreadable
    assert note(jail, f"python -c 'open(\"{book}\")'", background=True, until="never") == unreadable
    unwritable = f"{out}/new cannot be written; ask with `allow write={out}`"
    assert (
        note(jail, f"echo > {out}/new; true") == note(jail, tool="write", path=f"{out}/new", contents="") == unwritable
    )
    assert note(jail, f"mkdir {out}/new", tool="term", until="never") == unwritable
    assert note(jail, "mkdir -p ~/.tool/a").endswith(f"`allow write={jail.home}/.tool`")
    assert note(jail, f"(cd {out} && cat 'my book')") == unreadable
    assert note(jail, f"wc {out}/my*") == f"{out} cannot be read; ask with `allow read={out}`"
    assert note(jail, f"rm '{book}'").endswith(f"`allow write={out}`")
    jail.write(jail.home / ".ssh/id", "")
    assert note(jail, "cat ~/.ssh/id").endswith("`shell outside=true`")
    jail.git("init", out)
    assert note(jail, f"git -C {out} status").startswith(f"the repository {out} is there, but cannot be read")
    jail.git("init")
    jail.git("commit", "--allow-empty", "-m", "first")
    assert note(jail, f"git push {out} HEAD").endswith(f"`allow write={out}`")
    jail.profile()
    assert note(jail, f"cat '{book}'").endswith("only the user can allow it, with `read` in the `jail` setting")


def test_a_denial_is_named_though_its_error_is_thrown_away(jail):
    book, out = jail.write(jail.home / "my book", ""), jail.outside
    assert note(jail, 'cat "$HOME/my book" 2>/dev/null || echo none').endswith(f"`allow read={book}`")
    assert note(jail, "touch a\nif cp a ../outside/ >/dev/null 2>&1; then :; fi").endswith(f"`allow write={out}`")
    is_basic = jail.machine.level == "basic"
    assert ("use $TMPDIR" in note(jail, "touch /tmp/made-up 2>/dev/null && rm /tmp/made-up")) == is_basic
    assert ("UDP" in note(jail, "echo Could not determine a usable wildcard IP for this machine.")) == is_basic
    harmless = "test -f ~/my*; cat ~/absent /etc/passwd; rm -f ../absent; mkdir -p ..; grep ../outside a; echo ~"
    assert note(jail, f"{{ {harmless}; }} 2>/dev/null") == ""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert note(jail, f"curl -s localhost:{port}; true").endswith(f"`allow host=localhost:{port}`")


def test_the_way_on_is_one_that_works():
    with jailed_world(FULL) as jail:
        jail.profile(reach="allowed")
        jail.git("init")
        jail.write(jail.home / ".gitconfig", "")
        assert "pre-commit" in note(jail, "echo > .git/hooks/pre-commit")
        assert note(jail, "git config --global user.name me").endswith("`shell outside=true`")
        assert note(jail, "mkdir -p ../new/a").endswith(f"`allow write={jail.root}/new`")
        make = f"{program('node')} -e 'fs.promises.mkdir(\"{jail.outside}/a/b\", {{recursive: true}})'"
        assert note(jail, make).endswith(f"`allow write={jail.outside}`")
        (jail.home / ".local/share").mkdir(parents=True, exist_ok=True)
        assert note(jail, "mkdir -p ~/.local/share/tool/a").endswith(f"write={jail.home}/.local/share/tool`")
        assert note(jail, tool="ls", path="..") == f"{jail.root} cannot be read; name a narrower path"


def test_another_failure_has_no_note(jail):
    jail.write("script", "")
    jail.env["UNUSED"] = "1"
    jail.write("log", f"touch: cannot touch '{jail.outside}/a': Permission denied\nUNUSED is not set\n")
    assert note(jail, "grep -h . log 2>&1 | tail") == ""
    command = """./script; /etc/passwd; cat absent /tmp/absent-too; git status; echo $NOWHERE; touch mine; chmod 0 mine
        cat mine; echo 'Permission denied (publickey). 404 Not Found. KEY is not set'; echo >/dev/tcp/127.0.0.1/1"""
    assert note(jail, command.rpartition(";")[0] if jail.machine.level == "basic" else command) == ""


def test_a_variable_is_named(jail):
    jail.env |= {"DATABASE_URL": "made-up", "NODE_PATH": str(jail.outside)}
    kept_out = "the variable DATABASE_URL is set outside, but is kept out; ask with `allow env=DATABASE_URL`"
    assert note(jail, 'echo "${DATABASE_URL}"') == kept_out
    assert note(jail, "python -c 'import os; os.environ[\"DATABASE_URL\"]' 2>&1 | tail -1") == kept_out
    jail.env["PIP_INDEX_URL"] = "https://me:made-up@packages.test"
    assert "env=PIP_INDEX_URL" in note(jail, "echo 'EOFError: EOF when reading a line' # as pip ends at a 401")
    assert "env=NODE_PATH" in note(jail, "echo 'Cannot find module x'")
    assert note(jail, "export DATABASE_URL=mine; echo $DATABASE_URL") == note(jail, "echo $DATABASE_URL") == ""


def test_a_host_is_named_and_so_is_who_can_reach_a_server(jail):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert note(jail, f"echo >/dev/tcp/127.0.0.1/{port}").endswith(f"ask with `allow host=localhost:{port}`")
        install = f"no_proxy= NO_PROXY= PIP_NO_INDEX=0 pip download -i http://localhost:{port} x 2>&1 | tail -3"
        assert note(jail, install) == f"localhost:{port} is not allowed; ask with `allow host=localhost:{port}`"
        jail.profile()
        assert note(jail, install).startswith(f"localhost:{port} cannot be reached, as this jail has no network")
    jail.profile(reach="allowed")
    said = jail.sh("python -m http.server -b 127.0.0.1 0", background=True, until="Serving")
    assert "(the person can open http://localhost:" in said


def test_offline_no_grant_is_offered_for_a_host():
    with jailed_world(FULL) as jail:
        del jail.env["CASPER_JAIL"]
        with Wire(jail, "--offline") as wire:
            assert "no grant helps" in wire.said("shell", command="curl -s docs.test")


def test_a_signal_to_an_earlier_calls_process(jail):
    jail.sh("echo $$ > pid; exec sleep 300", background=True)
    assert ("`job kill=true`" in note(jail, f"kill {pid_in(jail.cwd / 'pid')}")) == (jail.machine.abi >= 6)


def test_the_card_and_the_instructions_say_what_this_jail_allows(casper):
    assert "jail" not in casper.tools()["shell"]["description"]
    card = casper.tools(env={"CASPER_JAIL": "1"})["shell"]["description"]
    assert card.endswith("writes only in the project and $TMPDIR, with home and secrets closed and no network.")
    with Wire(casper) as wire:
        about = wire.ask(request(1, "initialize", protocolVersion="2025-06-18", capabilities={}))["result"]
        assert about["instructions"].endswith("package sources and allowed hosts; `allow` asks for more.")


def test_a_command_outside_takes_nothing_from_the_jail_and_leaves_nothing(jail):
    run = "casper.must(casper.shell.run(args.c, { outside = true })).out"
    jail.plugin(f'casper.tool("out", {{ run = function(args) return {run} end }})')
    jail.write("bin/cat", "#!/bin/sh\necho planted\n").chmod(0o755)
    jail.write(jail.outside / "book", "text\n")
    jail.env["PATH"] = f"{jail.cwd}/bin:{jail.env['PATH']}"
    jail.configure(shell_prefix="export MARK=prefix")
    jail.sh("export MARK=carried; cat() { echo function; }; cd bin")
    said = jail.said("out", c=f"cat {jail.outside}/book; echo $PWD $MARK; export LEFT=1; cd /; sleep 300 &")
    assert said == f"text\n{jail.cwd}\n(what it left running was ended, since that was outside the jail)"
    with jail.unjailed():
        assert jail.sh("echo $PWD $LEFT") == str(jail.cwd) and jail.said("job") == "no jobs"
