"""A call through `casper mcp` behaves as it does through `casper run`."""

import json
import os

import pytest

from support.mcp_wire import Wire, call, request, text
from support.world import REPOSITORY


@pytest.fixture
def wire(casper):
    with Wire(casper) as wire:
        yield wire


def test_reads_match_run_while_the_project_changes(casper, wire):
    casper.configure(compact=True)
    calls = [
        ("cat", {"path": "a.txt"}),
        ("cat", {"file_path": "a.txt", "offset": "-1", "colour": 1}),
        ("cat", {"path": "a.tx"}),
        ("ls", {}),
        ("find", {"glob": "*.txt"}),
        ("grep", {"pattern": "o"}),
        ("patch", {"old": "a.txt", "new": "b.txt"}),
    ]
    for files in ({"a.txt": "one\n", "b.txt": "two\n"}, {"a.txt": b"caf\xe9 o\nx\n", ".ignore": "b.txt\n"}):
        for name, content in files.items():
            casper.write(name, content)
        for tool, args in calls:
            reply, expected = wire.ask(call(1, tool, **args)), casper.call(tool, args)
            assert (text(reply), reply["result"]["isError"]) == (expected["said"], "failed" in expected)


def test_lua_state_does_not_reach_the_next_call(casper, wire):
    casper.plugin("""
        local count, read = 0, casper.fs.read
        casper.tool("count", { needs = "read", run = function()
          count, total = count + 1, (total or 0) + 1
          return count .. " " .. total
        end })
        function casper.fs.read(...) count = count + 1 return count == 1 and read(...), "read twice" end
    """)
    casper.write("a", "text")
    assert [wire.said("count") for _ in range(3)] == ["1 1"] * 3
    assert [wire.said("cat", path="a") for _ in range(3)] == ["text"] * 3


def test_the_lua_is_loaded_ahead_and_used_once(casper):
    casper.plugin("""
        local load = tostring(math.random(0))
        print(load)
        casper.tool("load", { needs = "read", run = function() return load end })
    """)
    with Wire(casper) as wire:
        loads = set()
        for _ in range(3):
            ahead = wire.process.stderr.readline().decode().strip()
            assert wire.said("load") == ahead
            loads.add(ahead)
    assert len(loads) == 3


def test_what_a_file_sees_as_it_loads_is_newer_than_the_last_result(casper):
    casper.plugin("""
        local seen = casper.fs.read("a").text
        print(seen)
        casper.tool("seen", { run = function() return seen end })
    """)
    casper.write("a", "one")
    with Wire(casper) as wire:
        wire.send(call(1, "shell", command="until test -e go; do sleep 0.02; done; printf two > a"))
        assert wire.said("seen") == "one"
        assert [wire.process.stderr.readline() for _ in range(3)] == [b"one\n"] * 3  # the last is a spare's
        casper.write("go", "")
        wire.receive()
        assert wire.said("seen") == "two"


def test_calls_draw_different_random_numbers(casper, wire):
    casper.plugin('casper.tool("roll", { run = function() return tostring(math.random(0)) end })')
    assert len({wire.said("roll") for _ in range(10)}) == 10


@pytest.mark.parametrize("name", ["tools.lua", "plugin/a.lua", "after/plugin/a.lua"])
def test_an_edit_holds_from_the_very_next_call(casper, wire, name):
    casper.write("a", "shipped")
    casper.plugin((REPOSITORY / "tools.lua").read_bytes(), "tools.lua")
    assert wire.said("cat", path="a") == "shipped"
    for word in ("one", "two"):
        file = casper.plugin(f'casper.tool("cat", {{ needs = "read", run = function() return "{word}" end }})', name)
        os.utime(file, (1, 1))
        assert wire.said("cat", path="a").startswith(word)
    file.unlink()
    assert wire.said("cat", path="a") == "shipped"


def test_lua_that_breaks_costs_only_its_own_call(casper, wire):
    casper.plugin("this is not Lua", "plugin/broken.lua")
    casper.plugin("""
        casper.tool("raises", { run = function() print("noise") error("boom") end })
        casper.tool("stuck", { run = function() return (("a"):rep(200)):find(("a*"):rep(20) .. "b") end })
    """)
    wire.send(call("stuck", "stuck"), call("raises", "raises"))
    said = {reply["id"]: text(reply) for reply in (wire.receive(), wire.receive())}
    assert "test.lua:2: boom" in said["raises"] and said["stuck"].startswith("`stuck` did not end within")
    assert wire.said("ls") == "(empty directory)"


def test_output_is_cut_at_50000_bytes_unless_the_variable_says_otherwise(casper):
    casper.plugin("""
        casper.tool("much", { run = function() return ("x"):rep(60000) end })
        casper.tool("painting", { run = function() return tostring(casper.paint.wanted) end })
    """)
    with Wire(casper, "--no-compact") as wire:
        assert "10000 bytes dropped, of 60000" in wire.said("much")
    casper.configure(output_bytes=100000, paint=True, tools={"ls": {"off": True}, "cat": {"hidden": True}})
    with Wire(casper) as wire:
        assert wire.said("much") == "x" * 60000
        assert wire.said("painting") == "false"
        assert not {"ls", "cat"} & {tool["name"] for tool in wire.ask(request(1, "tools/list"))["result"]["tools"]}
        assert wire.ask(call(1, "ls"))["error"] == {"code": -32602, "message": "no such tool: ls"}


def test_a_full_window_of_cat_is_not_cut(casper, wire):
    casper.write("a", ("x" * 99 + "\n") * 1000)
    said = wire.said("cat", path="a")
    assert "continue with offset=" in said
    assert "dropped" not in said


def test_settings_that_do_not_parse_refuse_every_call(casper):
    with Wire(casper, env={"CASPER_CONFIGURE": "{"}) as wire:
        for message in (request(1, "tools/list"), call(1, "ls")):
            assert "CASPER_CONFIGURE is not JSON" in wire.ask(message)["error"]["message"]


def test_a_jail_holds_for_images_too(casper):
    outside = casper.write(casper.home / "secret", "secret")
    casper.plugin(
        'casper.tool("show", { run = function(a) return { said = "", image = { path = a.path, media = a.as } } end })'
    )
    with Wire(casper, env={"CASPER_JAIL": "1"}) as wire:
        (content,) = wire.ask(call(1, "show", path=str(outside), **{"as": "image/png"}))["result"]["content"]
        assert "the image is not attached" in content["text"] and "cannot be scaled" not in content["text"]


def test_one_server_is_one_caller(casper):
    casper.write("sub/a", "")
    casper.env["CASPER_SESSION"] = "shared"
    with Wire(casper) as first, Wire(casper) as second:
        first.said("shell", command="cd sub")
        assert first.said("pwd") == str(casper.cwd / "sub")
        assert second.said("pwd") == casper.said("pwd") == str(casper.cwd)


def test_a_command_cannot_reach_the_protocol(wire):
    assert wire.said("shell", command="cat; echo done").strip() == "done"
    assert wire.is_well()


def test_large_arguments_after_a_read(casper, wire):
    wire.said("ls")
    wire.said("write", path="big", contents="é\n" * 1_000_000)
    assert (casper.cwd / "big").read_text() == "é\n" * 1_000_000


def test_root(casper):
    casper.write("sub dir/a", "")
    for argv in (["--root", "sub dir"], ["--root=sub dir"]):
        with Wire(casper, *argv) as wire:
            assert wire.said("ls") == "a"
    for argv in (["--root"], ["--root", ""], ["--root", "sub dir/a"], ["--rot", "."]):
        done = casper.raw("mcp", *argv)
        assert "--root" in json.loads(done.stdout)["error"]
        assert b"--root" in done.stderr


def test_tools_serves_only_those_named(casper):
    casper.plugin('casper.tool("my.tool", { run = function() return "mine" end })')
    casper.configure(tools={"grep": {"off": True}})
    with Wire(casper, "--tools", "ls, my_tool,grep,gerp") as wire:
        assert wire.tools().keys() == {"ls", "my_tool"}
        assert b"names grep, gerp" in wire.process.stderr.readline()
        assert wire.said("my_tool") == "mine"
        for name in ("shell", "shel", "grep"):
            assert wire.ask(call(1, name, command=":"))["error"] == {"code": -32602, "message": f"no such tool: {name}"}
    with Wire(casper, "--tools=gerp") as wire:
        assert "names gerp" in wire.ask(request(1, "tools/list"))["error"]["message"]
    for argv in (["--tools"], ["--tools=,"], ["--tools", "--jail"]):
        assert b"`--tools` takes names" in casper.raw("mcp", *argv).stderr


@pytest.mark.parametrize("flags", [[], ["--no-compact", "--compact"]])
def test_replies_are_compact(casper, flags):
    casper.plugin('casper.tool("some", { run = function(args) return ("x"):rep(args.size) end })')
    with Wire(casper, *flags) as wire:
        assert wire.said("some", size=0) == "(empty)"
        assert "10000 bytes dropped, of 40000" in wire.said("some", size=40000)


@pytest.mark.parametrize("flags", [[], ["--no-jail"]])
def test_the_guard_and_undo_hold_across_calls(casper, flags):
    file = casper.write("a", "one\n")
    with Wire(casper, *flags) as wire:
        wire.said("cat", path="a")
        file.write_text("one\nmine\n")
        assert wire.ask(call(1, "write", path="a", contents="ONE\n"))["result"]["isError"]
        assert wire.said("cat", path="a") == "one\nmine\n"
        wire.said("write", path="a", contents="ONE\n")
        wire.said("undo")
    assert file.read_text() == "one\nmine\n"


def test_a_strict_clients_filler_is_taken_as_absent(casper):
    casper.write("a", "one\ntwo\n")
    filler = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
    calls = {"cat": {"path": "a"}, "grep": {"pattern": "two"}, "ls": {}, "shell": {"command": "ls"}}
    with Wire(casper, "--no-compact") as wire:
        tools = wire.tools()
        for tool, args in (calls | {"allow": {"read": "a"}}).items():
            declared = tools[tool]["inputSchema"]["properties"]
            filled = {name: filler.get(str(about.get("type"))) for name, about in declared.items()}
            assert wire.said(tool, **filled | args) == wire.said(tool, **args)


def test_names_that_providers_reject_are_mended_or_left_out(casper, wire):
    names = ["my tool", "my.tool", "a.b", "a_b", "読む", "x" * 70]
    casper.plugin("".join(f'casper.tool("{name}", {{ run = function() return "{name}" end }})' for name in names))
    assert list(wire.tools())[-3:] == ["my_tool", "a_b", "x" * 64]
    assert [wire.said(name) for name in ("my_tool", "a_b", "x" * 64)] == ["my tool", "a_b", "x" * 70]
    assert [wire.said(name) for name in names] == names
    warnings = {row["name"]: row["why"] for row in casper.verb("doctor")["result"] if row["kind"] == "warning"}
    assert "lists it as `my_tool`" in warnings["my tool"] and "a_b" not in warnings
    assert all("leaves it out" in warnings[name] for name in ("my.tool", "a.b", "読む"))


def test_nested_schemas_that_providers_reject_are_mended_or_left_out(casper, wire):
    casper.plugin("""
        local function tool(name, inner)
          local rows = { type = "array", items = { type = "object", properties = { cells = inner } } }
          casper.tool(name, { parameters = { properties = { rows = rows } }, run = casper.json.encode })
        end
        tool("mended", { type = "array" })
        tool("hopeless", { type = "colour" })
    """)
    tools = wire.tools()
    assert tools["mended"]["inputSchema"]["properties"]["rows"]["items"]["properties"]["cells"]["items"]
    assert "hopeless" not in tools
    assert wire.said("mended", rows=[{"cells": [1, "a"]}]) == '{"rows":[{"cells":[1,"a"]}]}'
    warnings = {row["name"]: row["why"] for row in casper.verb("doctor")["result"] if row["kind"] == "warning"}
    assert warnings.keys() == {"mended", "hopeless"}
    assert "mends" in warnings["mended"] and "`rows[].cells`" in warnings["mended"]
    assert "leaves it out" in warnings["hopeless"] and "`colour`" in warnings["hopeless"]


def test_a_module_that_one_call_imported_is_not_imported_for_every_call(casper):
    casper.write("a", "text")
    with Wire(casper, env={"PYTHONPROFILEIMPORTTIME": "1"}) as wire:
        for _ in range(5):
            wire.said("cat", path="a")
        wire.process.stdin.close()
        assert wire.process.stderr.read().count(b" casper_files.read.window\n") == 2  # by a worker, then the server


def test_the_first_result_imports_nothing_slow(casper):
    casper.write("a", "text")
    with Wire(casper, env={"PYTHONPROFILEIMPORTTIME": "1"}) as wire:
        wire.ask(request(1, "initialize"))
        wire.ask(request(2, "tools/list"))
        wire.said("cat", path="a")
        wire.process.stdin.close()
        imported = {line.rpartition(b"|")[2].strip() for line in wire.process.stderr}
    assert b"casper_files.read.window" in imported
    assert not imported & {b"asyncio", b"json", b"re", b"typing", b"threading", b"collections", b"enum"}
