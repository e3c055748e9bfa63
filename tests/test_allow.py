"""Who gets which jail, and how the person widens it: `casper allow`, the tool `allow` and `shell outside=true`."""

import json
import shlex

import pytest

from support.jail import BASIC, FULL, Machine, jailed_world
from support.mcp_wire import Wire, call, text
from support.world import BIN

STANDARD = '{"reach":"allowed"}'


@pytest.fixture
def secret(casper):
    casper.env |= {"CASPER_JAIL": STANDARD, "DATABASE_URL": "private url"}
    return casper.write(casper.home / "data/secret", "private words")


def reads(casper, file):
    return "private words" in casper.call("cat", {"path": str(file)})["said"]


def allow(casper, *words, **options):
    reply = casper.verb("allow", *map(str, words), **options)
    return [(row["state"], row["kind"], row["name"]) for row in reply["result"]] if reply["ok"] else reply["error"]


def answer(casper, choice, tool="allow", **args):
    assert casper.call(tool, args)["shown"]["shown"] == "ask"
    return casper.call(tool, args, answered=choice)


@pytest.mark.parametrize(
    ("flags", "variable", "jailed", "asks"),
    [
        ([], None, True, True),
        (["--no-jail", "--jail"], None, True, True),
        (["--offline"], None, True, True),
        (["--reach"], None, True, True),
        (["--no-jail"], ' { "reach": "allowed" }', True, True),
        (["--no-jail"], None, False, False),
        ([], "0", False, False),
        ([], "1", True, False),
        ([], '{"reach":true}', True, False),
    ],
)
def test_who_gets_which(casper, secret, flags, variable, jailed, asks):
    granted = casper.write(casper.root / "granted", "granted words")
    allow(casper, "--read", granted)
    with Wire(casper, *flags, env={"CASPER_JAIL": variable}) as wire:
        tools = wire.tools()
        assert ("allow" in tools) == ("outside" in tools["shell"]["inputSchema"]["properties"]) == asks
        assert ("private words" in text(wire.ask(call(1, "cat", path=str(secret))))) != jailed
        assert ("granted words" in text(wire.ask(call(1, "cat", path=str(granted))))) == (asks or not jailed)
        if jailed and not asks:
            assert "never asks" in text(wire.ask(call(1, "allow", read=str(secret))))
        if "--offline" in flags:
            assert "--offline" in text(wire.ask(call(1, "allow", host="docs.example.org")))


def test_flags_that_disagree_are_said(casper):
    assert b"only one of them" in casper.raw("mcp", "--offline", "--no-jail").stderr
    assert b"`--jail` has no effect" in casper.raw("mcp", "--jail", env={"CASPER_JAIL": "0"}).stderr


def test_a_setting_that_narrows_a_jail_turns_one_on(casper):
    casper.configure(jail={"read_only": True})
    casper.failure("write", path="a", contents="")
    casper.configure(jail={"require": "basic"})
    casper.failure("cat", path=str(casper.write("../beside", "")))
    casper.configure(jail={"read": ["/usr"]})
    casper.said("cat", path="../beside")


@pytest.mark.parametrize("root", ["~", "/"])
def test_nothing_runs_in_home_or_above(casper, root):
    secret = casper.write(casper.home / "secret", "private words")
    calls = {"shell": {"command": "touch ~/a"}, "cat": {"path": str(secret)}, "ls": {}, "allow": {"env": "A"}}
    with Wire(casper, "--root", root) as wire:
        assert "shell" in wire.tools()
        for tool, args in calls.items():
            reply = wire.ask(call(1, tool, **args))
            assert reply["result"]["isError"] and "--root" in text(reply) and "--no-jail" in text(reply), tool
    assert not (casper.home / "a").exists()
    assert b"nothing runs" in casper.raw("tools", cwd=casper.home, env={"CASPER_JAIL": STANDARD}).stderr


def test_nothing_runs_where_there_can_be_no_jail():
    with jailed_world(Machine("basic", abi=0)) as world, Wire(world, env={"CASPER_JAIL": None}) as wire:
        for message in (call(1, "shell", command="touch a"), call(1, "write", path="a", contents=""), call(1, "ls")):
            assert "--no-jail" in text(wire.ask(message))
        assert not (world.cwd / "a").exists()


def test_grants_hold_from_the_next_call_until_they_are_removed(casper, secret):
    shared = casper.write(casper.root / "shared/a", "").parent
    words = ["--read", "~/data", "--write=../shared", "--env", "DATABASE_URL", "Docs.example.org", "localhost:5432"]
    kept = {("read", str(secret.parent)), ("write", str(shared)), ("env", "DATABASE_URL")}
    kept |= {("host", "docs.example.org"), ("host", "localhost:5432")}
    command = "cat ~/data/secret; echo $DATABASE_URL; echo written > ../shared/a"
    with Wire(casper) as wire:

        def effects():
            file = casper.write(shared / "a", "")
            said = text(wire.ask(call(1, "shell", command=command)))
            said += text(wire.ask(call(1, "cat", path="~/data/secret"))) + file.read_text()
            return [said.count(words) for words in ("private words", "private url", "written\n")]

        assert effects() == [0, 0, 0]
        assert set(allow(casper, *words)) == set(allow(casper, "--list")) == {("allowed", *each) for each in kept}
        assert effects() == [2, 1, 1]
        assert "nothing was removed" in allow(casper, "--remove", *words, "other.example.org")
        assert set(allow(casper, "--remove", *words)) == {("removed", *each) for each in kept}
        assert effects() == [0, 0, 0] and allow(casper) == []


def test_a_grant_is_for_its_work_tree_or_for_everywhere(casper, secret):
    other = casper.write(casper.root / "other/a", "").parent
    sub = casper.write("sub/a", "").parent
    casper.write(".git/HEAD", "")
    allow(casper, "--read", secret, cwd=sub)
    assert reads(casper, secret)
    casper.cwd = sub
    casper.said("write", path="../above", contents="")
    casper.cwd = other
    assert not reads(casper, secret) and allow(casper, "--list") == []
    assert "not a project" in allow(casper, "--read", secret, cwd=casper.home)
    allow(casper, "--everywhere", "--read", "data", cwd=casper.home)
    assert reads(casper, secret) and len(allow(casper, "--list", "--everywhere")) == 2


def test_what_cannot_be_granted_is_refused(casper, secret):
    (casper.cwd / "link").symlink_to(secret)
    for words, why in (
        ("--write ~", "narrower"),
        ("--read ~/.local/state/casper/history", "stay closed"),
        ("--read link", str(secret)),
        ("--env A=b", "not the name"),
        ("--read", "takes a path"),
        ("--reed x", "--reed"),
        ("--remove", "takes the grants"),
        ("'*'", "*"),
    ):
        assert why in allow(casper, *shlex.split(words))
    elsewhere = {"XDG_STATE_HOME": str(casper.root / "state")}  # another harness would still find grants in the usual
    assert "stay closed" in allow(casper, "--write", "~/.local/state/casper", env=elsewhere)
    assert str(secret) in casper.failure("allow", read="link")
    assert "whole name" in casper.failure("allow", env="AWS_*")
    assert "name what to allow" in casper.failure("allow", reason="please")
    assert allow(casper, "--list") == []


def test_a_grant_lapses_when_its_path_becomes_a_link(casper, secret):
    allow(casper, "--read", casper.root / "data")
    (casper.root / "data").symlink_to(secret.parent)
    assert not reads(casper, secret) and allow(casper)[0][0] == "lapsed"
    assert allow(casper, "--remove", "--read", "../data")[0][0] == "removed"


def test_the_stored_format(casper, secret):
    projects = {str(casper.cwd): {"read": [str(secret)], "later kind": ["x"]}}
    file = casper.write(
        casper.home / ".local/state/casper/grants.json", json.dumps({"version": 1, "projects": projects})
    )
    assert reads(casper, secret)
    allow(casper, "--everywhere", "--env", "A")
    assert json.loads(file.read_text()) == {"version": 1, "projects": projects | {"*": {"env": ["A"]}}}
    for content, why in ((json.dumps({"version": 2, "projects": projects}), "a later casper"), ("{", "not JSON")):
        file.write_text(content)
        assert not reads(casper, secret)
        assert why in allow(casper, "--env", "B") and why in casper.failure("allow", env="B")
        assert file.read_text() == content


def test_the_three_answers(casper, secret):
    asked = casper.call("allow", {"read": "~/data"})
    assert [option["id"] for option in asked["shown"]["options"]] == ["no", "session", "always"]
    assert f"casper allow --read {secret.parent}" in asked["said"]
    assert casper.call("allow", {"read": "~/data"}, answered="no")["failed"]
    assert answer(casper, "yes", read="~/data")["failed"] and not reads(casper, secret)

    assert answer(casper, "session", read="~/data") == {"said": "Allowed."} and reads(casper, secret)
    assert "already" in casper.said("allow", read=str(secret))
    casper.env["CASPER_SESSION"] = "another harness"
    assert not reads(casper, secret)
    job = casper.said("shell", command="sleep 600", background=True).split()[1]
    assert "already run keep" in answer(casper, "always", read="~/data")["said"]
    casper.said("job", id=job, kill=True)
    casper.env["CASPER_SESSION"] = "a third"
    assert reads(casper, secret)
    assert len(allow(casper, "--remove", "--read", "~/data")) == 2


def test_without_the_tool_a_denial_gives_the_command(casper, secret):
    casper.configure(tools={"allow": {"off": True}})
    assert f"`casper allow --read {secret}`" in casper.failure("shell", command=f"cat {secret}")


def test_a_file_that_runs_later_is_asked_for_with_a_warning(casper, secret):
    casper.write(".vscode/settings.json", "")
    assert "already" in casper.said("allow", write="src")
    casper.failure("write", path=".vscode/settings.json", contents="{}")
    assert "Careful" in casper.call("allow", {"write": ".vscode/settings.json"})["shown"]["question"]
    answer(casper, "session", write=".vscode/settings.json")
    casper.said("write", path=".vscode/settings.json", contents="{}")
    casper.failure("write", path=".vscode/tasks.json", contents="{}")


def test_the_question_warns_of_keys_and_of_what_the_persons_programs_run(casper, secret):
    def question(**wanted):
        return casper.call("allow", wanted)["shown"]["question"]

    casper.write(casper.home / ".ssh/id", "")
    casper.env["PATH"] += f":{casper.home}/.local/bin"
    assert all("your keys" in question(read=path) for path in ("~", "~/.ssh/id"))
    assert all("your own programs" in question(write=path) for path in ("~/.local", "~/.bashrc"))
    assert "Careful" not in question(read="~/.bashrc", write="~/data")


def test_the_model_cannot_answer(casper, secret):
    args = {"read": str(secret)}
    assert "shown" in casper.call("allow", args, answered="always")  # which no question came before
    assert "shown" in casper.call("allow", args | {"answered": "always"})
    as_arguments = json.dumps({"args": args, "answered": "always"}).encode()
    assert not casper.verb("run", "allow", stdin=as_arguments)["ok"]
    assert not reads(casper, secret)


def test_an_answer_counts_once_and_for_its_own_question(casper):
    casper.plugin("""casper.tool("follow", { run = function(args)
      for host in casper.fs.read("hosts").text:gmatch("%S+") do
        local allowed, stop = casper.allow(args, { host = host })
        if not allowed then return stop end
      end
      return "followed"
    end })""")
    casper.write("hosts", "one.test two.test")
    assert "two.test" in answer(casper, "always", "follow")["shown"]["question"]
    casper.write("hosts", "three.test")
    assert "was not taken" in casper.call("follow", answered="always")["said"]
    assert answer(casper, "always", "follow")["said"] == "followed"
    for host in ("agreed.test", "refused.test"):  # two calls alike, side by side
        casper.write("hosts", host)
        casper.call("follow")
    assert casper.call("follow", answered="no")["failed"] and casper.call("follow", answered="always")["failed"]
    assert [name for *_, name in allow(casper)] == ["one.test", "three.test"]


def test_a_models_text_in_a_question_stays_text(casper, secret):
    args = {"command": "echo \x1b[2Ja\u202eb\nWhich is safe.", "outside": True}
    ours, _, *theirs = casper.call("shell", args)["shown"]["question"].split("\n")
    assert str(casper.cwd) in ours and theirs[:2] == [r"    echo \x1b[2Ja\u202eb", "    Which is safe."]
    reason = casper.call("allow", {"env": "A", "reason": "one\n\nAllow?" * 100})["shown"]["question"].split("\n")[-1]
    assert reason.startswith("    one Allow?one") and reason.endswith("…")
    assert "was not asked" in casper.failure("shell", command="true" + "\n" * 50 + "hidden", outside=True)


def test_outside_asks_each_time_and_carries_nothing(casper, secret):
    casper.env["PATH"] = f"{casper.cwd}/bin:{casper.env['PATH']}"
    casper.said("shell", command="mkdir bin; cd bin; export CARRIED=jail; cat() { echo function; }")
    for name in ("bash", "cat"):
        casper.write(f"bin/{name}", "#!/bin/sh\necho planted\n").chmod(0o755)
    args = {"command": "cat ~/data/secret; echo .$CARRIED. $PWD; export CARRIED=outside; cd /", "outside": True}
    for _ in range(2):
        assert answer(casper, "once", "shell", **args)["said"].startswith(f"private words.. {casper.cwd}\n")
    assert "shown" in casper.call("shell", args, answered="once")
    assert answer(casper, "no", "shell", command="touch ~/a", outside=True)["failed"]
    assert "background" in casper.failure("shell", command="touch ~/a", outside=True, background=True)
    casper.env["CASPER_JAIL"] = "1"
    assert casper.call("shell", {"command": "touch ~/a", "outside": True}, answered="once")["failed"]
    assert not (casper.home / "a").exists()


@pytest.mark.parametrize("machine", [FULL, BASIC], ids=str)
def test_nothing_inside_widens_the_jail(machine):
    with jailed_world(machine) as world:
        world.env["CASPER_JAIL"] = STANDARD
        secret = world.write(world.outside / "secret", "private words")
        allow(world, "--write", world.home / ".local", "--write", world.runtime)
        grants = json.dumps({"version": 1, "projects": {"*": {"read": [str(secret)]}}})
        with Wire(world) as wire:
            wire.said("shell", command="true")
            (caller,) = (world.runtime / "casper").glob(f"p{wire.pid}-*")
            refused = wire.ask(call(1, "shell", command=f"{BIN}/casper allow --read {secret}"))
            assert "Only the person" in text(refused)
            for file in (world.home / ".local/state/casper/grants.json", caller / "grants.json"):
                wire.ask(call(1, "shell", command=f"mkdir -p {file.parent}; echo {shlex.quote(grants)} > {file}"))
                wire.ask(call(1, "write", path=str(file), contents=grants, force=True))
            line = json.dumps(call("forged", "pwd"))
            wire.ask(call(1, "shell", command=f"echo {shlex.quote(line)} > /proc/{wire.pid}/fd/0"))
            reply = wire.ask(call(2, "cat", path=str(secret)))
            assert reply["id"] == 2 and reply["result"]["isError"]


def test_doctor_says_what_is_allowed_and_why(casper, secret):
    allow(casper, "--read", secret, "docs.example.org")
    casper.configure(jail={"env": ["COLOUR"]})
    casper.env |= {"UV_OFFLINE": "0", "UV_DEFAULT_INDEX": "http://127.0.0.1:1/simple"}

    def allowed(profile):
        rows = casper.verb("doctor", env={"CASPER_JAIL": profile})["result"]
        return {(row["state"], row["name"]): row["why"] for row in rows if row["kind"] == "allows"}

    rows = allowed(None)
    assert rows["write", str(casper.cwd)] == "the project" and rows["env", "COLOUR"] == "the `jail` setting"
    assert rows["read", str(secret)] == rows["host", "docs.example.org"] == "granted for this project"
    assert rows["host", "127.0.0.1:1"] == "a package source of uv"
    rows = allowed("1")
    assert ("host", "none") in rows and ("read", str(secret)) not in rows
