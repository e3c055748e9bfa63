"""The five layers, and the API that declarations are written against."""

import hashlib
import json
import os
import shutil

import pytest

from support.magi import Magi
from support.world import REPOSITORY, alive


def saying(name, text):
    return f'casper.tool("{name}", {{ run = function() return "{text}" end }})\n'


def package(casper, source):
    return casper.write(casper.home / ".local/share/casper/site/pack/p/start/one/plugin/a.lua", source)


def finding(casper, path):
    return next(row for row in casper.verb("doctor")["result"] if row["kind"] == "file" and row["path"] == str(path))


def evaluate(casper, body):
    casper.plugin(f'casper.tool("t", {{ run = function() {body} end }})')
    return casper.call("t")["said"]


def test_each_layer_replaces_the_one_before(casper):
    casper.plugin(saying("who", "tools") + saying("other", ""), "tools.lua")
    assert list(casper.tools())[-2:] == ["who", "other"] and "cat" not in casper.tools()
    casper.plugin(saying("who", "b"), "plugin/b.lua")
    casper.plugin(saying("who", "a"), "plugin/a.lua")
    assert casper.said("who") == "b" and list(casper.tools())[-2:] == ["other", "who"]
    package(casper, saying("who", "package"))
    casper.verb("acknowledge")
    assert casper.said("who") == "package"
    casper.plugin(saying("who", "after"), "after/plugin/a.lua")
    assert casper.said("who") == "after"
    casper.configure(load=str(casper.write("last.lua", saying("who", "load"))))
    assert casper.said("who") == "load"


def test_an_empty_xdg_variable_is_unset(casper):
    casper.plugin(saying("cat", "mine"), "after/plugin/cat.lua")
    assert casper.call("cat", env={"XDG_CONFIG_HOME": ""})["said"] == "mine"


def test_a_package_is_held_until_acknowledged_and_again_when_it_changes(casper):
    file = package(casper, 'print("ran")\n' + saying("packed", "x"))
    held = casper.raw("tools")
    assert b"packed" not in held.stdout and b"ran\n" not in held.stderr and bytes(file) in held.stderr
    assert casper.verb("acknowledge")["result"] == [{"acknowledged": str(file)}]
    manifest = casper.config / "installed.json"
    assert json.loads(manifest.read_text()) == {str(file): hashlib.sha256(file.read_bytes()).hexdigest()}
    assert "packed" in casper.tools()
    file.write_text(saying("packed", "changed"))
    assert "packed" not in casper.tools() and finding(casper, file)["state"] == "held"
    casper.verb("acknowledge")
    manifest.write_text("{corrupt")
    assert "packed" not in casper.tools()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_load_as_people_save_them(casper, encoding):
    source = "#!/usr/bin/env lua\r\n" + 'casper.tool("t", { run = function()\r\n error("é") end })'
    file = casper.plugin(source.encode(encoding), f"plugin/{'a long näme ' * 8}.lua")
    assert casper.failure("t") == f"{file}:3: é"


@pytest.mark.parametrize(
    "fault",
    [
        "this is not Lua",
        "casper.tool, string.format = nil; error('boom')",
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "while true do xpcall(error, function() while true do end end) end",
        "string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
        "hoard = {}; for i = 1, 1e9 do hoard[i] = ('x'):rep(1e6) .. i end",
        "local function f() return f() + 1 end f()",
    ],
)
def test_a_bad_file_is_named_and_costs_no_other_its_tools(casper, fault):
    bad = casper.plugin(saying("cat", "bad") + saying("early", "") + fault, "plugin/a.lua")
    casper.plugin(saying("later", "") + "print(('%d'):format(7))", "plugin/b.lua")
    done = casper.raw("doctor")
    rows = json.loads(done.stdout)["result"]
    tools = {row["name"]: row["path"] for row in rows if row["kind"] == "tool"}
    assert "later" in tools and "early" not in tools and tools["cat"].endswith("tools.lua")
    assert bytes(bad) in done.stderr and done.stderr.splitlines().count(b"7") == 1
    (row,) = [row for row in rows if row.get("state") == "broken"]
    assert row["path"] == str(bad) and row.get("line", 3) == 3


def test_what_is_not_a_text_file_is_named(casper):
    bytecode = casper.plugin(b"\x1bLuaT\0", "plugin/a.lua")
    os.mkfifo(casper.config / "plugin/b.lua")
    assert finding(casper, bytecode)["state"] == "broken"
    assert "not a regular file" in finding(casper, casper.config / "plugin/b.lua")["why"]


@pytest.mark.parametrize("body", ["while true do pcall(error) end", "(('a'):rep(40)):find(('a*'):rep(40) .. 'b')"])
def test_a_tool_that_never_ends_fails(casper, body):
    assert "did not end" in evaluate(casper, f"do {body} end")


def test_schemas_that_providers_reject_are_kept_out(casper):
    file = casper.plugin("""
      casper.tool("cat", { parameters = { oneOf = { { type = "object" } } } })
      casper.tool("listy", { parameters = { type = "array" } })
      casper.tool("untyped", { parameters = { type = "object", properties = { x = {} } }, run = print })
      casper.tool("empty", { parameters = { type = "object", properties = {}, required = {} }, run = print })
      casper.tool("plain", { description = function() return "made " .. 1 end, needs = "everything", run = print })
    """)
    done = casper.raw("tools")
    cards = Magi(casper).tools()
    assert "listy" not in cards and "path" in cards["cat"]["parameters"]["properties"]
    assert f"{file}:2".encode() in done.stderr
    assert b'"parameters":{"type":"object","properties":{},"required":[]}' in done.stdout
    assert cards["plain"] == {
        "name": "plain",
        "description": "made 1",
        "parameters": {"type": "object"},
        "needs": "run",
    }
    warnings = [row for row in casper.verb("doctor")["result"] if row["kind"] == "warning"]
    assert "untyped" in cards and any(row.get("name") == "untyped" and "`x`" in row["why"] for row in warnings)


def test_cards_are_the_same_bytes_every_time(casper):
    assert len({casper.raw("tools").stdout for _ in range(4)}) == 1


def test_a_description_function_runs_only_for_a_listing(casper):
    casper.plugin('casper.tool("t", { description = function() print("asked") end, run = function() return "" end })')
    assert b"asked" not in casper.raw("run", "t").stderr and b"asked" in casper.raw("tools").stderr


def test_a_hidden_declaration_is_unlisted_and_refused(casper):
    casper.plugin('casper.tool("t", { hidden = true, run = print })')
    assert "t" not in casper.tools() and casper.verb("run", "t")["error"] == "no such tool: t"


def test_there_is_no_way_out_of_lua(casper):
    gone = "io or package or require or dofile or loadfile or debug or python or string.dump"
    gone += " or os.execute or os.exit or os.remove or os.rename or os.tmpname"
    assert evaluate(casper, f"return tostring({gone})") == "nil"
    assert evaluate(casper, r"return select(2, load('\27Lua', 'x', 'b'))").startswith("attempt to load a binary chunk")
    assert evaluate(casper, "return load('return os.getenv(\"LANG\")')()") == "C.UTF-8"
    assert (
        evaluate(casper, "return type(casper.exec) .. type(select(2, pcall(casper.fs.read, {})))") == "functionstring"
    )


def test_a_raise_names_the_file_and_line(casper):
    for raising in ("error('x')", "error('x', 0)", "assert(nil, 'x')", "error({ message = 'x' })"):
        assert evaluate(casper, raising) == f"{casper.config}/plugin/test.lua:1: x"
    assert evaluate(casper, "casper.must(nil, 'x')") == "x"
    assert evaluate(casper, "casper.exec({})").endswith("test.lua:1: casper.exec: `program` takes text, not a table")


def test_json(casper):
    text = '{"a":[],"b":{},"c":[1,null,2.5,"é"]}'
    assert evaluate(casper, f"return casper.json.encode(casper.json.decode([[{text}]], {{ null = true }}))") == text
    for failing in ("decode('{')", "decode(nil)", "encode(print)", "encode(0/0)", "encode(_G)"):
        assert evaluate(casper, f"return tostring((casper.json.{failing}))") == "nil"


def test_tapped(casper):
    events = "casper.tapped{ kind = 'key', key = 'Q' }, casper.tapped{ kind = 'key', key = 'q', state = 'up' }"
    assert evaluate(casper, f"return ('%s %s'):format({events})") == "q nil"


def execute(casper, arguments):
    return json.loads(evaluate(casper, f"return casper.json.encode(casper.exec({arguments}))"))


def test_exec(casper):
    script = "'sh', { '-c', 'cat; echo \"$1\" $X >&2; pwd; exit 3', 'sh', '$HOME; *' }"
    assert execute(casper, f"{script}, 'in '") == {"out": f"in {casper.cwd}\n", "err": "$HOME; *\n", "code": 3}
    assert execute(casper, f"{script}, {{ cwd = '/', env = {{ X = 1 }} }}")["err"] == "$HOME; * 1\n"
    assert execute(casper, "'no-such-program'")["code"] == -1
    assert execute(casper, "'sh', { '-c', 'kill -9 $$' }")["code"] == -1
    assert evaluate(casper, r"return tostring(casper.exec('cat', {}, '\255\0').out == '\255\0')") == "true"


def test_exec_is_bounded_and_leaves_nothing(casper):
    done = execute(casper, "'sh', { '-c', 'echo $$; exec sleep 60' }, { timeout = 1 }")
    assert done["code"] == -1 and "timed out" in done["err"] and not alive(int(done["out"]))
    assert not alive(int(execute(casper, "'sh', { '-c', 'setsid sleep 60 & echo $!' }")["out"]))
    assert int(evaluate(casper, "return #casper.exec('head', { '-c', '50M', '/dev/zero' }).out")) < 17 << 20


def test_the_example_plugin(casper):
    (casper.config / "plugin").mkdir(parents=True)
    shutil.copy(REPOSITORY / "examples/todo.lua", casper.config / "plugin")
    casper.write("a.py", "x = 1  # TODO name it\n")
    magi = Magi(casper)
    assert "todo" in magi.tools()
    assert magi.call("todo")["said"] == "a.py:1:x = 1  # TODO name it"
    assert magi.call("todo", {"word": "FIXME"})["said"] == "no FIXME found"
    assert magi.call("todo", {"save": "list.txt"}, choose=lambda question: "no")["said"] == "not saved"
    magi.call("todo", {"save": "list.txt"}, choose=lambda question: "yes")
    assert (casper.cwd / "list.txt").read_text() == "a.py:1:x = 1  # TODO name it\n"


@pytest.mark.parametrize(
    "habit",
    [
        "setmetatable(_G, { __index = function(_, name) error('undefined global ' .. name, 2) end })",
        "table, casper, string = { 1 }, {}, nil",
        "hoard = ('x'):rep(60 << 20); more = ('y'):rep(30 << 20) collectgarbage()",
    ],
)
def test_one_files_globals_do_not_harm_another(casper, habit):
    casper.plugin(
        f"function helper() return 'a' end shared = 1 casper.tool('a', {{ run = helper }}) {habit}", "plugin/a.lua"
    )
    casper.plugin(
        "local big = ('z'):rep(50 << 20) function helper() return shared end casper.tool('b', { run = helper })"
    )
    assert (casper.said("a"), casper.said("b"), casper.said("ls")) == ("a", "1", "(empty directory)")


def test_a_file_may_run_a_program_while_it_loads(casper):
    casper.plugin("local out = casper.exec('echo', { 'hi' }).out casper.tool('t', { run = function() return out end })")
    assert casper.said("t") == "hi\n"


def test_a_description_that_never_ends_costs_only_its_file(casper):
    file = casper.plugin(
        "casper.tool('t', { description = function() (('a'):rep(40)):find(('a*'):rep(40) .. 'b') end })"
    )
    done = casper.raw("tools")
    assert b'"name":"cat"' in done.stdout and b'"name":"t"' not in done.stdout and bytes(file) in done.stderr


@pytest.mark.parametrize(
    "schema",
    ["{ properties = false }", "{ properties = { a = 'string' } }", "{ required = { a = true } }", "_G",
     "{ properties = { o = { type = 'object', properties = 'x' } } }", "{ default = print }"],
)  # fmt: skip
def test_a_misshapen_schema_leaves_the_earlier_tool_standing(casper, schema):
    file = casper.plugin(f"casper.tool('pwd', {{ parameters = {schema} }})")
    assert casper.said("pwd") == str(casper.cwd)
    assert any(row["kind"] == "warning" and row["path"] == str(file) for row in casper.verb("doctor")["result"])


def test_a_failure_always_has_its_reason(casper):
    assert "nope does not exist" in evaluate(casper, "return casper.fs.read('nope')") and casper.call("t")["failed"]
    assert evaluate(casper, "return { failed = true, error = 'boom' }") == "boom"
    assert "are a list" in evaluate(casper, "return casper.ask('Go?', { y = 'Yes' })")


def test_one_table_may_declare_several_tools(casper):
    casper.plugin(
        "local t = {} for _, n in ipairs{ 'a', 'b' } do t.run = function() return n end casper.tool(n, t) end"
    )
    assert (casper.said("a"), casper.said("b")) == ("a", "b")
