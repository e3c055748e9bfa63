"""All that the first release offered is still there. More may be added. See release/README.md."""

import importlib
import inspect
import json
import re
import socket
import subprocess
from pathlib import Path

import pytest
from release.pinned import differences, fixture, lua, parameters, run_examples

import casper_screen
from support.agents import Agents
from support.magi import Magi
from support.mcp_wire import call, request, text
from support.world import BIN

SURFACE = fixture("names.json")
LIMITS = {"minimum": max, "minItems": max, "minLength": max, "maximum": min, "maxItems": min, "maxLength": min}


def test_the_comparison_allows_additions_and_nothing_else():
    released = {"said": "a\nb", "rows": [1], "failed": False}
    for said in ("a\nb", "a\nb\n(note)", "(note)\na\nb", "a (note)\n(note)\nb\n\n(note)"):
        assert not differences(released, released | {"said": said, "more": 1})
    for change in ({"said": "a"}, {"said": "a\nb\nc"}, {"said": "b\na"}, {"rows": [1, 2]}, {"failed": 0}):
        assert differences(released, released | change)
    assert differences(released, {"said": "a\nb", "rows": [1]})


# Verbs, flags and settings


def test_every_verb_is_listed(casper):
    reply = casper.verb("verbs")
    assert not differences({"ok": True, "family": 1, "surface": 1, "n": len(reply["result"])}, reply)
    assert not differences(SURFACE["verbs"], {row["verb"]: row for row in reply["result"]})
    assert all(row["about"] for row in reply["result"])


def test_the_examples_of_its_manual_run(casper):
    run_examples(casper)


def test_help_the_version_and_the_extension(casper):
    for argv in ([], ["help"], ["-h"], ["--help"], ["run", "--help"]):
        assert casper.raw(*argv).stdout.startswith(b"usage: casper")
    assert re.match(rb"casper \d+\.\d+", casper.raw("--version").stdout)
    assert Path(casper.raw("pi-extension").stdout.decode().removesuffix("\n")).is_file()


def test_play_takes_a_tool_and_its_arguments(casper):
    casper.write("a.txt", "one\n")
    assert casper.verb("play", "cat", "path=a.txt")["result"][0]["said"] == casper.said("cat", path="a.txt")


@pytest.mark.parametrize("flag", [["--root", "sub"], ["--root=sub"]])
def test_mcp_takes_a_root(casper, flag):
    casper.write("sub/a.txt", "beneath\n")
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with casper.start("mcp", *flag) as server:
        for message in (request(1, "initialize", **client), call(2, "cat", path="a.txt")):
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()
            reply = json.loads(server.stdout.readline())
    assert "beneath" in text(reply)


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_the_other_executables_keep_their_flags(casper, command):
    name, *words = command.split()
    done = subprocess.run([BIN / name, *words, "--help"], env=casper.env, capture_output=True, text=True, check=True)
    assert set(re.findall(r"--[a-z-]+", done.stdout)) >= set(SURFACE["flags"][command])


def test_every_setting_keeps_its_kind_and_default(casper):
    rows = casper.verb("needs")["result"]
    assert not differences(SURFACE["settings"], {row["name"]: row for row in rows})
    assert not [row for row in rows if row["required"]]


@pytest.mark.parametrize("way", ["CASPER_CONFIGURE", "MAGI_TOOLS_CONFIGURE", "configure"])
def test_every_setting_takes_effect(casper, way):
    extra = casper.write("extra.lua", 'casper.tool("extra", { run = function() return ("x"):rep(5000) end })')
    settings = {
        "tools": {"shell": {"off": True}, "cat": {"hidden": True}},
        "load": str(extra),
        "output_bytes": 1000,
        "paint": False,
        "agents": {"command": "pi", "concurrency": 2, "timeout": 60},
    }
    if way == "configure":
        table = re.sub(r'"(\w+)":', r"\1 =", json.dumps(settings))
        (row,) = casper.verb("configure", stdin=f"magi.casper = {table}".encode())["result"]
        assert (set(row["set"]), row["refused"]) == (set(settings), [])
    else:
        casper.env[way] = json.dumps(settings)
    assert not {"shell", "cat"} & casper.tools().keys()
    assert not casper.verb("run", "shell", "command=true")["ok"]
    assert "… 4000 bytes dropped, of 5000 …" in casper.said("extra")
    result = casper.call("cat", {"path": "extra.lua"})
    assert "casper.tool" in result["said"] and "shown" not in result


# Tools


def narrowings(released, now, where):
    """Each way in which the schema `now` refuses what `released` took."""
    if now.get("type") != released.get("type"):
        yield f"{where} changed its type"
    if added := set(now.get("required", [])) - set(released.get("required", [])):
        yield f"{where} now requires {added}"
    if "enum" in now and not ("enum" in released and set(released["enum"]) <= set(now["enum"])):
        yield f"{where} takes fewer values"
    if now.get("additionalProperties") is False and released.get("additionalProperties") is not False:
        yield f"{where} refuses other names"
    for word, tighter in LIMITS.items():
        if word in now and (word not in released or tighter(released[word], now[word]) != released[word]):
            yield f"{where} has a tighter {word}"
    if "items" in released:
        yield from narrowings(released["items"], now.get("items", {}), f"{where}[]")
    for name, declared in released.get("properties", {}).items():
        if name in now.get("properties", {}):
            yield from narrowings(declared, now["properties"][name], f"{where}.{name}")
        else:
            yield f"{where}.{name} is gone"


def check_cards(cards, names):
    assert cards.keys() >= set(names)
    for name in names:
        released = SURFACE["tools"][name]
        assert cards[name].get("needs") == released.get("needs"), name
        assert not list(narrowings(released["parameters"], cards[name]["parameters"], name))


def test_every_tool_keeps_its_arguments(casper):
    check_cards(casper.tools(), [name for name in SURFACE["tools"] if not name.startswith("agent")])


def test_every_agent_tool_keeps_its_arguments(casper):
    with Agents(casper):
        check_cards(casper.tools(), [name for name in SURFACE["tools"] if name.startswith("agent")])


@pytest.mark.parametrize("tool", SURFACE["aliases"])
def test_every_alias_still_means_the_same_argument(casper, tool):
    """A plugin echoes what it gets through the tool's present card, so a new argument cannot take an alias over."""
    card = casper.tools()[tool]["parameters"]
    schema = json.dumps(card | {"required": []})
    casper.plugin(f"""casper.tool("echo", {{
      parameters = casper.json.decode([==[{schema}]==]),
      run = function(args) return casper.json.encode(args) end,
    }})""")
    for step in SURFACE["aliases"][tool]:
        assert json.loads(casper.said("echo", **step["sent"])) == step["taken"], step["sent"]


# Lua


def test_every_lua_name_keeps_its_type(casper):
    source = "return {" + ", ".join(f'["{name}"] = type({name})' for name in SURFACE["lua"]) + "}"
    assert not differences(SURFACE["lua"], lua(casper, source), "Lua")


def test_the_agent_primitives_take_every_option(casper):
    source = """
      local kind = { name = "mine", description = "d", prompt = "Be brief.", prompt_mode = "append",
        tools = { "read", "ls" }, preferred_model = "sonnet", thinking = "low", max_turns = 9,
        extensions = false, skills = false }
      local started = casper.must(casper.agents.start("task", { description = "d", type = kind, model = "haiku",
        allowed_tools = { "read" }, thinking = "off", max_turns = 3, isolated = true, inherit_context = false,
        background = true }))
      return { agent = casper.must(casper.agents.read(started.id, { wait = 90, verbose = true })),
        available = casper.agents.available(), notices = casper.agents.notices(),
        steered = casper.agents.steer(started.id, "more") == nil, stopped = casper.agents.stop(started.id) == nil,
        resumed = casper.agents.start("task", { description = "d", resume = "a00000000" }) == nil }"""
    with Agents(casper) as pi:
        value = lua(casper, source)
    agent = {"type": "mine", "model": "mock/mock-haiku", "state": "done", "active": False, "text": "ok", "remarks": []}
    refused = dict.fromkeys(["steered", "stopped", "resumed"], True)
    assert not differences({"agent": agent, "available": True, "notices": []} | refused, value)
    assert value["agent"].keys() >= {"id", "status", "conversation"}
    assert set(pi.model.requests[-1].tools) == {"cat"} and "Be brief." in pi.model.requests[-1].system


def test_a_stream_sends_receives_and_closes(casper):
    casper.plugin("""casper.tool("talk", { run = function()
      local stream = casper.must(casper.stream.connect(casper.cwd .. "/s", 20000))
      casper.must(stream:send("ping"))
      local heard = casper.must(stream:recv(4))
      stream:close()
      return heard
    end })""")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(casper.cwd / "s"))
        server.listen()
        server.settimeout(20)
        with casper.start("run", "talk", stdin=subprocess.DEVNULL) as process, server.accept()[0] as peer:
            peer.sendall(peer.recv(4).upper())
            assert json.loads(process.stdout.read())["result"][0]["said"] == "PING"


def test_a_surface_gets_its_size_its_events_and_what_the_harness_knows(casper):
    casper.plugin("""casper.tool("pad", {
      run = function(args) return args.answered or casper.surface({ rows = 2, about = "a pad", tick = 50 }) end,
      surface = function(args, size) return function(event)
        if casper.tapped(event) == "q" then return { answered = casper.knows("session", {}).id } end
        return { lines = { { { text = event.kind .. " " .. size.rows } } }, cursor = { row = 0, col = 1 } }
      end end,
    })""")

    def use(surface):
        assert (surface.text, surface.cursor) == ("open 2", {"row": 0, "col": 1})
        surface.tick()
        assert surface.text == "tick 2"
        surface.press("Q")

    assert Magi(casper, session={"id": "s1", "cwd": "/"}).call("pad", use=use)["said"] == "s1"


# Python


def check_signature(released, function, where):
    """Positions, names and defaults stay. A parameter may gain a default, and a new one must have one."""
    now = parameters(function)
    by_name = {each[0]: each for each in now}
    for position, (name, kind, *default) in enumerate(released):
        if kind.startswith("VAR_"):
            assert kind in [each[1] for each in now], f"{where} lost *{name}"
            continue
        assert name in by_name, f"{where} lost `{name}`"
        assert by_name[name][1] in (kind, "POSITIONAL_OR_KEYWORD"), f"{where} takes `{name}` in another way"
        assert kind == "KEYWORD_ONLY" or now[position][0] == name, f"{where} moved `{name}`"
        assert not default or by_name[name][2:] == default, f"{where} changed the default of `{name}`"
    required = {name for name, kind, *default in now if not default and not kind.startswith("VAR_")}
    assert required <= {each[0] for each in released}, f"{where} requires more"


@pytest.mark.parametrize("path", SURFACE["python"])
def test_a_python_name_keeps_its_signatures_and_attributes(path):
    package, name = path.split(".")
    module, released = importlib.import_module(package), SURFACE["python"][path]
    assert name in module.__all__
    value = getattr(module, name)
    if "parameters" in released:
        check_signature(released["parameters"], value, path)
    if "bases" in released:
        assert {base.__name__ for base in value.__mro__} >= set(released["bases"])
    if "fields" in released:  # programs unpack these, so one more would break them
        assert list(value._fields) == released["fields"]
    for method, signature in released.get("methods", {}).items():
        check_signature(signature, getattr(value, method), f"{path}.{method}")
    for attribute in released.get("attributes", []):
        assert not inspect.isroutine(getattr(value, attribute)), f"{path}.{attribute}"


def test_a_program_written_for_casper_screen_runs(casper):
    with casper_screen.spawn(["sh", "-c", r"read x; printf '\033[1;31m%s' $x"], rows=4, cols=20, env=casper.env) as sh:
        assert isinstance(sh, casper_screen.Program) and isinstance(sh.terminal, casper_screen.Terminal)
        assert sh.pid > 0 and sh.status is None
        with pytest.raises(casper_screen.WaitError):
            sh.wait_for("never", timeout=0.01)
        sh.type("hi")
        sh.press("enter")
        assert sh.wait() == 0
        snapshot = sh.snapshot()
    assert (snapshot.text(), snapshot.cols, snapshot.cursor, snapshot.title) == ("hi\nhi", 20, (1, 2, True), "")
    assert snapshot.rows[1] == (casper_screen.Run("hi", casper_screen.Style(fg=1, bold=True)),)
