"""The official SDK as the client, in both generations of the protocol."""

import asyncio
import base64
import io
import os

import pytest
from PIL import Image

from support.world import alive, eventually, missing, pid_in

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(17)
IMAGES = {
    "image/png": PNG,
    "image/jpeg": b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(20),
    "image/gif": b"GIF89a\1\0\1\0" + bytes(20),
    "image/webp": b"RIFF\x1a\0\0\0WEBPVP8L" + bytes(20),
}
ASKING = """
casper.tool("deploy", { run = function(args)
  if args.answered then return "chose " .. args.answered end
  return casper.ask("Deploy?", { { id = "y", label = "Yes", about = "to production" }, { id = "n" } },
    casper.paint.plain("3 files"))
end })
casper.tool("nag", { run = function() return casper.ask("Sure?", { { id = "y" } }) end })
"""

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def sdk():
    try:
        import mcp
    except ImportError:
        missing("the MCP SDK is not installed; `make test` installs it")
    return mcp


@pytest.fixture(params=["2025-11-25", "2026-07-28"])
def version(request):
    return request.param


@pytest.fixture
def connect(casper, sdk, version):
    def client(**options):
        argv = ["mcp", "--root", str(casper.cwd)]
        server = sdk.StdioServerParameters(command=casper.exe, args=argv, env=casper.env, cwd=casper.home)
        return sdk.Client(server, mode="auto" if version > "2026" else "legacy", read_timeout_seconds=60, **options)

    return client


def said(result, failed=False):
    assert result.is_error == failed, result
    return result.content[0].text


async def test_the_cards_are_the_tools(casper, connect, version):
    casper.plugin('casper.tool("mine", { run = tostring }) casper.tool("far", { needs = "reach", run = tostring })')
    casper.configure(compact=True, tools={"screen": {"off": True}})
    cards = casper.tools(env={"CASPER_JAIL": '{"reach":"allowed"}'})
    casper.configure()
    async with connect() as client:
        assert (client.protocol_version, client.server_info.name) == (version, "casper")
        assert str(casper.cwd) in client.instructions
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {"dino", "birdy"} <= cards.keys() - tools.keys() and "screen" not in tools
    assert {"cat", "edit", "shell", "job", "term", "allow", "mine"} <= tools.keys()
    for name, tool in tools.items():
        assert (tool.description, tool.input_schema) == (cards[name]["description"], cards[name]["parameters"])
        reads = cards[name].get("needs") == "read" or name in ("pwd", "hexe", "oslo")
        assert (tool.annotations.read_only_hint, tool.annotations.destructive_hint) == (reads, not reads), name


async def test_a_project_is_read_edited_and_run(casper, connect, sdk):
    casper.write("sub/go.sh", "echo héllo\n")
    async with connect() as client:
        assert said(await client.call_tool("cat", {"path": "sub/go.sh"})) == "echo héllo\n"
        said(await client.call_tool("edit", {"path": "sub/go.sh", "old": "héllo", "new": "bye"}))
        said(await client.call_tool("shell", {"command": "cd sub"}))
        assert said(await client.call_tool("shell", {"command": "sh go.sh"})).strip() == "bye"
        assert said(await client.call_tool("shell", {"command": "exit 3"}), failed=True).endswith("(exit 3)")
        assert "path" in said(await client.call_tool("cat", {}), failed=True)
        with pytest.raises(sdk.MCPError, match="no such tool: zzz") as raised:
            await client.call_tool("zzz", {})
        assert raised.value.code == -32602


async def test_images(casper, connect):
    async with connect() as client:
        for media, data in IMAGES.items():
            casper.write("picture", data)
            about, image = (await client.call_tool("cat", {"path": "picture"})).content
            assert media in about.text
            assert (image.mime_type, base64.b64decode(image.data)) == (media, data)
        casper.write("picture", PNG.ljust(3_932_160, b"\0"))
        assert len((await client.call_tool("cat", {"path": "picture"})).content[1].data) == 5 << 20
        Image.new("RGB", (8, 8)).save(casper.cwd / "picture", "PNG")
        os.truncate(casper.cwd / "picture", 3_932_161)
        smaller = base64.b64decode((await client.call_tool("cat", {"path": "picture"})).content[1].data)
        assert Image.open(io.BytesIO(smaller)).size == (8, 8) and len(smaller) < 1000


async def test_a_question_is_an_elicitation(casper, connect, sdk):
    casper.plugin(ASKING)
    asked = []
    replies = [("accept", "y"), ("decline", "y"), ("cancel", "y"), ("accept", "maybe"), *[("accept", "y")] * 2]

    async def elicit(context, params):
        asked.append(params)
        action, answer = replies.pop(0)
        return sdk.types.ElicitResult(action=action, content={"answer": answer})

    async with connect(elicitation_callback=elicit) as client:
        assert said(await client.call_tool("deploy", {"answered": "n"})) == "chose y"
        for why in ("declined", "dismissed", "was not y or n"):
            assert why in said(await client.call_tool("deploy"), failed=True)
        assert "still had a question after 2 answers" in said(await client.call_tool("nag"), failed=True)
    assert not replies
    assert asked[0].message == "Deploy?\n\n3 files\n\nYes: to production"
    assert asked[0].requested_schema["properties"]["answer"]["enum"] == ["y", "n"]


async def test_the_person_widens_the_jail(casper, connect, sdk):
    secret = str(casper.write(casper.home / "secret", "private words"))
    replies = [("decline", "always"), ("accept", "no"), ("accept", "once"), ("accept", "session")]

    async def elicit(context, params):
        assert secret in params.message
        action, answer = replies.pop(0)
        return sdk.types.ElicitResult(action=action, content={"answer": answer})

    async with connect(elicitation_callback=elicit) as client:
        assert f"casper allow --read {secret}" in said(await client.call_tool("allow", {"read": secret}), failed=True)
        assert "said no" in said(await client.call_tool("allow", {"read": secret}), failed=True)
        assert said(await client.call_tool("shell", {"command": f"cat {secret}", "outside": True})) == "private words"
        said(await client.call_tool("cat", {"path": secret}), failed=True)
        said(await client.call_tool("allow", {"read": secret}))
        assert said(await client.call_tool("cat", {"path": secret})) == "private words"
    async with connect() as client:
        assert "private words" not in (await client.call_tool("cat", {"path": secret})).content[0].text


async def test_what_needs_a_person_says_so(casper, connect):
    casper.plugin(ASKING)
    async with connect() as client:
        why = said(await client.call_tool("deploy"), failed=True)
        assert "no elicitation" in why
        assert "Deploy?" in why
        assert "casper allow example.org" in said(await client.call_tool("allow", {"host": "example.org"}), failed=True)
        assert "needs a surface" in said(await client.call_tool("dino"), failed=True)


async def test_a_long_command_reports_progress_and_can_be_cancelled(casper, connect):
    reports = asyncio.Queue()

    async def progress(done, total, message):
        reports.put_nowait((done, message))

    async def last_line(wanted):
        while (await asyncio.wait_for(reports.get(), 60))[1] != wanted:
            pass

    async with connect() as client:
        os.mkfifo(gate := casper.cwd / "gate")
        script = "echo first; printf sec; : < gate; rm gate; printf 'ond\\n\\n'; setsid sleep 300 & echo $! > pid; wait"
        command = {"command": script}
        slow = asyncio.create_task(client.call_tool("shell", command, progress_callback=progress))
        assert await asyncio.wait_for(reports.get(), 60) < await asyncio.wait_for(reports.get(), 60)
        await last_line("sec")
        gate.write_text("")
        await last_line("second")
        pid = pid_in(casper.cwd / "pid")
        assert said(await client.call_tool("ls")) == "pid"
        slow.cancel()
        await asyncio.to_thread(eventually, lambda: not alive(pid))
        assert said(await client.call_tool("ls")) == "pid"


async def test_an_edit_is_announced(casper, connect, sdk, version):
    heard = asyncio.Queue()
    async with connect(message_handler=heard.put) as client:
        await client.list_tools()
        if version > "2026":
            async with client.listen(tools_list_changed=True) as changes:
                casper.plugin('casper.tool("fresh", { run = tostring })')
                assert type(await asyncio.wait_for(anext(changes), 60)).__name__ == "ToolsListChanged"
        else:
            casper.plugin('casper.tool("fresh", { run = tostring })')
            assert isinstance(await asyncio.wait_for(heard.get(), 60), sdk.types.ToolListChangedNotification)
        assert (await client.list_tools()).tools[-1].name == "fresh"


async def test_an_oversized_call_is_refused_by_its_id(connect, sdk):
    async with connect() as client:
        with pytest.raises(sdk.MCPError, match="larger than 64 MiB"):
            await client.call_tool("write", {"path": "big", "contents": "x" * (64 << 20)})
        assert said(await client.call_tool("ls")) == "(empty directory)"
