"""The two ways to a server, each with a limit on one message."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import INTERNAL_ERROR, jsonrpc_message_adapter

from casper_mcp.config import NO_OAUTH, Server

MESSAGE_BYTES = 4 << 20
_TOO_LARGE = f"it sent a message of more than {MESSAGE_BYTES >> 20} MiB"

GiveUp = Callable[[str], None]  # ends the session, for that reason


@asynccontextmanager
async def over_pipes(replies: int, requests: int, give_up: GiveUp) -> AsyncIterator[Any]:
    """The SDK's own stdio transport would start the server itself, outside the jail."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=MESSAGE_BYTES)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(replies, "rb"))
    writer, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(requests, "wb"))
    heard, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        try:
            async for line in reader:
                try:
                    message = jsonrpc_message_adapter.validate_json(_valid_text(line), by_name=False)
                except ValueError:  # many servers print a greeting there
                    continue
                await heard.send(SessionMessage(message))
            give_up("it closed its output")
        except ValueError:
            give_up(_TOO_LARGE)

    async def write() -> None:
        async for each in to_send:
            writer.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(read)
        tasks.start_soon(write)
        yield incoming, outgoing
        tasks.cancel_scope.cancel()


def _valid_text(line: bytes) -> bytes:
    """JavaScript cuts text in the middle of a character, and the SDK would refuse the whole message for that."""
    return json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")


@asynccontextmanager
async def over_http(server: Server, give_up: GiveUp) -> AsyncIterator[Any]:
    async def check(response: httpx2.Response) -> None:
        if response.status_code == 401:
            give_up(f"it answered 401 Unauthorized; {NO_OAUTH}")
        elif response.status_code == 404 and "mcp-session-id" in response.request.headers:
            give_up("it no longer knows the session")
        elif "content-encoding" in response.headers and response.headers["content-encoding"] != "identity":
            give_up("it compressed its answer, which was not asked for")
        elif response.is_error and "json" not in response.headers.get("content-type", ""):
            await _name_status(response)
        elif "text/event-stream" not in response.headers.get("content-type", ""):
            response.stream = _Bounded(response.stream, give_up)

    local = urlsplit(server.url).hostname in ("localhost", "127.0.0.1", "::1")
    client = httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity"} | server.headers,
        timeout=httpx2.Timeout(server.timeout, read=None),
        event_hooks={"response": [check]},
        trust_env=not local,  # the user's proxy cannot reach this machine's loopback
    )
    async with client, streamable_http_client(server.url, http_client=client, max_sse_event_size=MESSAGE_BYTES) as both:
        yield both


async def _name_status(response: Any) -> None:
    """The SDK would hide it, and passes on an error in JSON-RPC."""
    error = {"code": INTERNAL_ERROR, "message": f"it answered HTTP {response.status_code} {response.reason_phrase}"}
    await response.stream.aclose()
    response.stream = httpx2.ByteStream(json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).encode())
    response.headers["content-type"] = "application/json"


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, give_up: GiveUp) -> None:
        self._stream, self._give_up = stream, give_up

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MESSAGE_BYTES:
                self._give_up(_TOO_LARGE)
                return
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
