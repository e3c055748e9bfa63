"""The tools of other MCP servers: two real ones, and one that misbehaves."""

import hashlib
import json
import subprocess
import sys

import pytest

from support.jail import BASIC, FULL, jailed_world
from support.magi import Magi
from support.world import REPOSITORY, alive, eventually, missing, program

OWN = {"command": sys.executable, "args": [str(REPOSITORY / "tests/support/mcp_server.py")]}
GROWING = """
from mcp.server.mcpserver import Context, MCPServer
server = MCPServer("growing")
@server.tool()
async def grow(context: Context):
    server.add_tool(lambda: "new", name="fresh")
    await context.notify_tools_changed()
server.run()
"""


def real(name):
    path = REPOSITORY / f".cache/mcp-servers/node_modules/.bin/mcp-server-{name}"
    if not path.exists():
        missing("the reference MCP servers are not installed; `make test` installs them with npm")
    program("node")
    return {"command": str(path.parent.resolve() / path.name)}


def heard(world, method):
    lines = (world.cwd / "heard").read_text().splitlines() if (world.cwd / "heard").exists() else []
    return [message for message in map(json.loads, lines) if message["method"] == method]


def servers(world):
    return {row["name"]: row for row in world.verb("doctor")["result"] if row["kind"] == "server"}


@pytest.fixture(autouse=True)
def own_caller(casper):
    """So that its servers end with the test."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as caller:
        casper.env["CASPER_SESSION"] = f"process:{caller.pid}"
        yield caller


def test_real_servers_give_text_pictures_errors_progress_resources_and_prompts(casper):
    memory = real("memory") | {
        "env": {"MEMORY_FILE_PATH": str(casper.cwd / "memory")},
        "excluded_tools": ["read_graph"],
    }
    casper.write(casper.home / ".local/share/casper/mcp/memory.json", "\ufeff" + json.dumps(memory))
    casper.configure(mcp_servers={"all": real("everything") | {"needs": "read"}}, image_bytes=1 << 20)
    cards = casper.tools()
    assert cards["mcp__all__echo"]["needs"] == "read" and cards["mcp__memory__search_nodes"]["needs"] == "run"
    assert "mcp__memory__read_graph" not in cards and not casper.verb("run", "mcp__memory__read_graph")["ok"]
    assert casper.said("mcp__all__echo", message="é") == "Echo: é"
    assert casper.call("mcp__all__get-tiny-image")["images"][0]["media_type"] == "image/png"
    casper.said("mcp__memory__create_entities", entities=[{"name": "n", "entityType": "t", "observations": []}])
    assert '"entityType": "t"' in casper.said("mcp__memory__search_nodes", query="n")
    assert "not found" in casper.failure(
        "mcp__memory__add_observations", observations=[{"entityName": "x", "contents": []}]
    )

    call = {"tool": "mcp__all__trigger-long-running-operation", "args": {"duration": 0.2, "steps": 2}, "follow": True}
    assert b'"text":"1 of 2\\n' in casper.raw("run", stdin=json.dumps(call).encode()).stdout
    first = json.loads(casper.said("mcp_all_resources", action="list").splitlines()[0])
    assert casper.said("mcp_all_resources", action="read", uri=first["uri"]).startswith("#")
    assert casper.said("mcp_all_prompts", action="get", name="simple-prompt").startswith("[user]\n")


@pytest.mark.parametrize("machine", [FULL, BASIC], ids=str)
def test_a_server_keeps_its_state_in_the_callers_jail_and_ends_with_the_caller(machine, own_caller):
    with jailed_world(machine) as world:
        world.profile(reach="allowed")
        world.env |= {"CASPER_SESSION": f"process:{own_caller.pid}", "API_KEY": "the harness's"}
        world.configure(mcp_servers={"own": OWN | {"env": {"TOKEN": "its own"}}})
        assert [world.said("mcp__own__count") for _ in range(2)] == ["1", "2"]
        world.raw("allow", "docs.example.org")
        assert world.said("mcp__own__count") == "3"
        env = json.loads(world.said("mcp__own__env"))
        assert env["TOKEN"] == "its own" and "API_KEY" not in env
        secret = world.write(world.outside / "f", "private")
        assert "denied" in world.failure("mcp__own__read", path=str(secret))
        world.profile(reach="allowed", write=[str(world.outside)])
        said = world.said("mcp__own__read", path=str(secret))
        assert said.startswith("private\n") and "state is gone" in said
        world.profile(reach="allowed")
        assert "denied" in world.failure("mcp__own__read", path=str(secret))
        world.profile(reach="allowed", write=[str(world.outside)])
        assert "the same call again restarts it" in world.failure("mcp__own__read", path=f"{secret}2")
        (mark,) = world.runtime.glob("casper/*/work/servers/*/mark")
        own_caller.stdin.close()
        eventually(lambda: not mark.exists())


def test_schemas_and_arguments_arrive_unchanged_from_magi(casper):
    casper.configure(mcp_servers={"own": OWN}, mcp_catalog=[{"name": "mcp__own__echo"}])
    schema = Magi(casper).tools()["mcp__own__echo"]["parameters"]
    assert "oneOf" not in schema and schema["properties"].keys() == {"path", "n", "any", "b"}
    assert schema["properties"]["path"] == {"type": "string", "default": None}
    args = {"path": None, "file": "~/a", "n": 2**70, "any": [None, [], {}], "answered": "1", "command": "x"}
    assert Magi(casper).call("mcp__own__echo", args)["said"] == json.dumps(args) + "\r\n?"
    assert casper.verb("run", "mcp__own__echo", "n=1", "path=2")["result"][0]["said"].startswith(
        '{"n": 1, "path": "2"}'
    )
    assert "did you mean mcp__own__echo" in casper.verb("run", "mcp__own__ecko")["error"]


def test_a_server_of_the_newest_revision_tells_of_a_new_tool(casper):
    casper.write("server.py", GROWING)
    casper.configure(mcp_servers={"py": {"command": sys.executable, "args": ["server.py"]}})
    casper.said("mcp__py__grow")
    eventually(lambda: "mcp__py__fresh" in casper.tools())


def test_a_listing_for_magi_starts_no_server_outside_the_jail(casper):
    script = f'touch inside "$0"/outside; exec "{OWN["command"]}" -c "$1"'
    source = (REPOSITORY / "tests/support/mcp_server.py").read_text()
    server = {"command": "sh", "args": ["-c", script, str(casper.home), source]}
    assert "mcp__own__count" in casper.tools(env={"MAGI_TOOLS_CONFIGURE": json.dumps({"mcp_servers": {"own": server}})})
    assert (casper.cwd / "inside").exists() and not (casper.home / "outside").exists()


def test_a_call_is_cancelled_or_fails_and_is_never_sent_twice(casper):
    casper.configure(mcp_servers={"own": OWN})
    with casper.start("run", "mcp__own__wait", stdin=subprocess.DEVNULL) as waiting:
        (request,) = eventually(lambda: heard(casper, "tools/call"))
        assert alive(waiting.pid)
        waiting.kill()
    (cancelled,) = eventually(lambda: heard(casper, "notifications/cancelled"))
    assert cancelled["params"]["requestId"] == request["id"]
    assert casper.said("mcp__own__" + hashlib.sha256(b"odd name").hexdigest()[:32]) == "1"
    said = casper.failure("mcp__own__die")
    assert "exited with status 3" in said and "out of luck" in said and "not sent again" in said
    said = casper.failure("mcp__own__flood")
    assert "more than 4 MiB" in said and "its state is gone" in said
    assert [each["params"]["name"] for each in heard(casper, "tools/call")] == ["wait", "odd name", "die", "flood"]


def test_http_takes_headers_and_refuses_oauth(casper):
    with subprocess.Popen([OWN["command"], *OWN["args"], "http"], stdin=-1, stdout=-1, cwd=casper.cwd) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
        casper.configure(mcp_servers={"web": {"url": url, "headers": {"X-Key": "k"}}, "shut": {"url": url}})
        found = servers(casper)
        assert found["web"]["state"] == "listed" and "does not do OAuth" in found["shut"]["why"]
        assert casper.said("mcp__web__count") == "1"
        assert "HTTP 503 Service Unavailable" in casper.failure("mcp__web__busy")
        assert "no longer knows the session" in casper.failure("mcp__web__forget")
        assert "more than 4 MiB" in casper.failure("mcp__web__flood")
        assert len(heard(casper, "tools/call")) == 4
        assert "this jail has none" in casper.call("mcp__web__count", env={"CASPER_JAIL": "1"})["said"]


def test_a_bad_server_costs_only_its_own_tools_and_cards_are_cached(casper):
    casper.write(casper.home / ".local/share/casper/mcp/torn.json", "{")
    casper.configure(
        mcp_servers={
            "own": OWN | {"tools": ["count"]},
            "dead": {"command": "sh", "args": ["-c", "echo no key >&2; exit 2"]},
            "slow": {"command": "sleep", "args": ["300"], "timeout_secs": 1},
            "absent": {"command": "no-such-program"},
            "signed": {"url": "http://127.0.0.1:1/", "auth": {}},
            "resting": {"command": "x", "off": True},
        }
    )
    assert casper.said("pwd") and not heard(casper, "initialize")
    found = servers(casper)
    causes = {
        "dead": "no key",
        "slow": "within 1 s",
        "absent": "no such program",
        "signed": "OAuth",
        "torn": "torn.json",
    }
    assert all(cause in found[name]["why"] for name, cause in causes.items()), found
    assert found["resting"]["state"] == "off"
    done = casper.raw("tools", env={"CASPER_SESSION": "another"})
    assert [name for card in json.loads(done.stdout)["result"] if "mcp" in (name := card["name"])] == [
        "mcp__own__count"
    ]
    assert b"MCP server dead" in done.stderr and len(heard(casper, "initialize")) == 1
    assert "no key" in casper.failure("mcp__dead__anything")
