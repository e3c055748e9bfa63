"""The conversation with one server, through the SDK."""

import asyncio
import json
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mcp import Client, MCPError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.types import CONNECTION_CLOSED, Implementation, ToolListChangedNotification

from casper_core.errors import Failure
from casper_core.system.escapes import harmless
from casper_mcp import translate
from casper_mcp.config import Server
from casper_mcp.transports import over_http, over_pipes

Message = dict[str, Any]
Post = Callable[[Any, Message], None]  # to one peer, or with None to the holder itself

_MOST_PAGES = 100


def run(server: Server, pipes: tuple[int, int] | None, requests: queue.SimpleQueue[Any], post: Post) -> str:
    """Answer each `(peer, message)` of `requests`, until the session ends. Returns why it did."""
    return asyncio.run(Session(server, post).run(pipes, requests))


class Session:
    def __init__(self, server: Server, post: Post) -> None:
        self._server, self._post = server, post
        self._client: Client
        self._why = ""
        self._tasks: dict[object, asyncio.Task[None]] = {}

    async def run(self, pipes: tuple[int, int] | None, requests: queue.SimpleQueue[Any]) -> str:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def give_up(why: str) -> None:
            self._why = self._why or why
            loop.call_later(0.05, ended.set)  # an answer that came just before is still passed on

        def take_requests() -> None:
            while True:
                loop.call_soon_threadsafe(self._take, *requests.get())

        async def converse() -> None:
            transport = over_pipes(*pipes, give_up) if pipes else over_http(self._server, give_up)
            who = Implementation(name="casper", version="1")
            # With no rounds of input, the SDK never sends a call again.
            self._client = Client(
                transport,
                client_info=who,
                message_handler=self._notice,
                input_required_max_rounds=0,
                validate_tool_results=False,
                cache=None,
            )
            try:
                async with self._client:
                    await self._cards()
                    slow.cancel()
                    threading.Thread(target=take_requests, daemon=True).start()
                    await self._follow_changes()
                    await ended.wait()
            except Exception as error:
                give_up(_reason(error))

        slow = loop.call_later(self._server.timeout, give_up, f"it did not answer within {self._server.timeout} s")
        task = asyncio.create_task(converse())
        await ended.wait()
        self._post(None, {"error": self._why})  # now, since closing may take long
        task.cancel()
        return self._why

    def _take(self, peer: object, message: Message | None) -> None:
        """A request; or with None, the peer has gone, and the SDK tells the server that its request is cancelled."""
        if message:
            self._tasks[peer] = asyncio.create_task(self._answer(peer, message))
        elif task := self._tasks.pop(peer, None):
            task.cancel()

    async def _follow_changes(self) -> None:
        """From revision 2026-07-28 on, a server tells of them only while it is asked to. They still reach `_notice`."""
        with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with self._client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    pass

    async def _notice(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._take(self, {"method": "cards"})

    async def _answer(self, peer: object, message: Message) -> None:
        try:
            async with asyncio.timeout(self._server.timeout):
                answer = await (self._cards() if message["method"] == "cards" else self._request(peer, **message))
        except TimeoutError:
            why = f"no answer within {self._server.timeout} s, so the call was cancelled; it may have had its effect"
            answer = {"error": why}
        except Exception as error:
            answer = {"error": _reason(error)}
            if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED:
                await asyncio.sleep(0.5)  # the SDK raises the cause only once it has closed
        if "error" not in answer or not self._why:  # else the holder tells the cause
            self._post(peer, answer)

    async def _cards(self) -> Message:
        offers = self._client.server_capabilities
        tools = await _every(self._client.list_tools, "tools") if offers.tools else []
        listing = {"cards": translate.cards(self._server, tools, bool(offers.resources), bool(offers.prompts))}
        self._post(None, listing)
        return listing

    async def _request(self, peer: object, method: str, tool: str, args: str) -> Message:
        async def tell(progress: float, total: float | None, message: str | None) -> None:
            count = f"{progress:g}" + (f" of {total:g}" if total else "")
            self._post(peer, {"progress": harmless(f"{count}: {message}\n" if message else f"{count}\n")})

        client = self._client
        match method, (given := json.loads(args)):
            case "tool", _:
                return translate.result(_plain(await client.call_tool(tool, given, progress_callback=tell)))
            case "resources", {"action": "read", "uri": uri}:
                contents = _plain(await client.read_resource(uri))["contents"]
                return translate.result({"content": [{"type": "resource", "resource": each} for each in contents]})
            case "prompts", {"action": "get", "name": name}:
                turns = _plain(await client.get_prompt(name, given.get("arguments")))["messages"]
                blocks = [({"type": "text", "text": f"[{turn['role']}]"}, turn["content"]) for turn in turns]
                return translate.result({"content": [block for pair in blocks for block in pair]})
            case "resources", {"action": "list"}:
                rows = await _every(client.list_resources, "resources")
            case "resources", {"action": "templates"}:
                rows = await _every(client.list_resource_templates, "resourceTemplates")
            case "prompts", {"action": "list"}:
                rows = await _every(client.list_prompts, "prompts")
            case _:
                raise Failure(f"`action` takes {translate.USAGE[method]}")
        return {"said": "\n".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in rows)}


async def _every(method: Callable[..., Any], key: str) -> list[Message]:
    rows, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = _plain(await method(cursor=cursor))
        rows += page[key]
        if not (cursor := page.get("nextCursor")):
            return rows
    raise Failure(f"its list of {key} has more than {_MOST_PAGES} pages")


def _plain(model: Any) -> Message:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True))


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return harmless(str(error) or type(error).__name__)[:2000]
