"""A call through `casper mcp` behaves as it does through `casper run`."""

import json
import os

import pytest

from support.mcp_wire import Wire, call, children, request, text
from support.world import REPOSITORY, eventually


@pytest.fixture
def wire(casper):
    with Wire(casper) as wire:
        yield wire


def test_reads_in_one_worker_match_run_while_the_project_changes(casper, wire):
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


def test_a_file_loads_at_the_time_of_the_call(casper, wire):
    casper.plugin('local seen = casper.fs.read("a").text casper.tool("seen", { run = function() return seen end })')
    for content in ("one", "two"):
        casper.write("a", content)
        assert wire.said("seen") == content


def test_reads_keep_their_worker_beside_a_plugin_that_only_declares(casper, wire):
    casper.plugin("""
        function greeting() return "hello" end
        local drawn = math.random(0)
        casper.tool("drawn", { needs = "read", run = function() return tostring(drawn) end })
    """)
    drawn = set()
    for _ in range(3):
        wire.said("ls")
        kept = eventually(lambda: len(found := children(wire.pid)) == 1 and found)
        wire.said("ls")
        assert children(wire.pid) == kept
        drawn.add(wire.said("drawn"))
    assert len(drawn) == 3


@pytest.mark.parametrize(
    "source",
    [
        "local ls = casper.fs.ls function casper.fs.ls(...) tick() return ls(...) end",
        "local concat = table.concat function table.concat(...) tick() return concat(...) end",
        "local fs = casper.fs casper.fs = nil setmetatable(casper, { __index = function() tick() return fs end })",
        'getmetatable("").__index = function(_, name) tick() return string[name] end',
    ],
)
def test_a_plugin_that_wraps_a_shipped_tool_starts_afresh_at_each_call(casper, wire, source):
    casper.plugin(f'local count = 0 local function tick() count = count + 1 print("tick", count) end {source}')
    for _ in range(3):
        wire.said("ls")
    wire.process.stdin.close()
    assert wire.process.stderr.read().count(b"tick\t1\n") == 3


def test_a_plugin_that_looks_before_it_replaces_looks_at_each_call(casper, wire):
    casper.plugin('if casper.fs.stat("flag") then casper.tool("ls", { run = function() return "mine" end }) end')
    assert wire.said("ls") == "(empty directory)"
    casper.write("flag", "")
    assert wire.said("ls") == "mine"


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
    wire.send(call("stuck", "stuck"))
    assert "test.lua:2: boom" in text(wire.ask(call(1, "raises")))
    assert text(wire.receive()).startswith("`stuck` did not end within")
    assert wire.said("ls") == "(empty directory)"


def test_output_is_cut_at_50000_bytes_unless_the_variable_says_otherwise(casper):
    casper.plugin("""
        casper.tool("much", { run = function() return ("x"):rep(60000) end })
        casper.tool("painting", { run = function() return tostring(casper.paint.wanted) end })
    """)
    with Wire(casper) as wire:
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


def test_the_first_result_imports_nothing_slow(casper):
    casper.write("a", "text")
    with Wire(casper, env={"PYTHONPROFILEIMPORTTIME": "1"}) as wire:
        wire.ask(request(1, "initialize"))
        wire.ask(request(2, "tools/list"))
        wire.said("cat", path="a")
        wire.process.stdin.close()
        imported = {line.rpartition(b"|")[2].strip() for line in wire.process.stderr}
    assert b"casper_core.fs.window" in imported
    assert not imported & {b"asyncio", b"json", b"re", b"typing", b"threading", b"collections", b"enum"}
