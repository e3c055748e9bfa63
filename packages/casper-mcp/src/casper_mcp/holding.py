"""The holder of one server: it starts the server in the caller's jail, and relays between callers and the session."""

import os
import queue
import threading
from pathlib import Path
from typing import Any

from casper_core.call import Call
from casper_core.process import environment
from casper_core.process.channel import Channel
from casper_core.process.holder import Holder, Work, launch
from casper_core.process.programs import find_program
from casper_core.process.spawning import duplicates
from casper_core.system.escapes import harmless
from casper_mcp import cache
from casper_mcp.config import NESTED, USED, Server

_UNUSED_SECONDS = 60  # a server that was started only for its cards ends after this
_STDERR_BYTES = 1000


def start(call: Call, server: Server) -> Channel:
    return launch(call, "start it", lambda holder: Relay(holder, call, server))


class Relay(Work):
    """The session runs on a thread of its own, and posts its news to the holder's loop."""

    def __init__(self, holder: Holder, call: Call, server: Server) -> None:
        self._holder, self._call, self._server = holder, call, server
        self._requests: queue.SimpleQueue[tuple[Channel, dict[str, Any] | None]] = queue.SimpleQueue()
        self._news: queue.SimpleQueue[tuple[Channel | None, dict[str, Any]]] = queue.SimpleQueue()
        self._ready = self._used = False
        self._why = self._exit = ""
        self._stderr = b""
        self._pid = self._errors = -1
        pipes = self._spawn() if server.command else None
        holder.waits_without_children = not pipes
        self._woken, self._wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        holder.watch(self._woken, self._pass_on)
        self._thread = threading.Thread(target=self._converse, args=[pipes], daemon=True)
        self._thread.start()

    def _spawn(self) -> tuple[int, int]:
        call, server = self._call, self._server
        command = os.path.expanduser(server.command)
        if policy := call.policy:
            files = [find_program(command) or "", *server.args]
            installed = [_installation(Path(path)) for path in files if os.path.isabs(path) and os.path.isfile(path)]
            policy = policy.narrowed(read_only=server.needs == "read", read=installed)
            call.act_in(policy if server.network else policy.changed(reach=False, allow=[]))
        env = environment.inherited(call) | server.env | {NESTED: "1"}
        (stdin, requests), (replies, stdout), (self._errors, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._pid = self._holder.spawn([command, *server.args], env, call.cwd, duplicates([stdin, stdout, stderr]))
        for fd in (stdin, stdout, stderr):
            os.close(fd)
        os.set_blocking(self._errors, False)
        self._holder.watch(self._errors, self._read_stderr)
        return replies, requests

    def _converse(self, pipes: tuple[int, int] | None) -> None:
        try:
            from casper_mcp import session  # it takes most of a second, in which the server starts too

            why = session.run(self._server, pipes, self._requests, self._post)
        except Exception as error:
            why = f"the MCP SDK failed: {error!r}"
        self._post(None, {"error": why})

    def _post(self, peer: Channel | None, message: dict[str, Any]) -> None:
        self._news.put((peer, message))
        try:
            os.write(self._wake, b".")
        except BlockingIOError:  # it is awake already
            pass

    def _pass_on(self) -> None:
        try:
            os.read(self._woken, 1 << 16)
        except BlockingIOError:
            pass
        while not self._news.empty():
            peer, message = self._news.get()
            if peer in self._holder.peers:
                peer.send(message)
            elif not peer and "cards" in message:
                self._ready = True
                cache.keep(self._call, self._server, message)
                self._holder.later(_UNUSED_SECONDS, self._end_if_unused)
            elif not peer:
                self._why = message["error"]
                self._holder.later(0.2, lambda: self._holder.end(self._why))  # first its own exit, if that is the cause

    def _end_if_unused(self) -> None:
        if not self._used:
            self._holder.end("it was not used")

    def _read_stderr(self) -> None:
        try:
            data = os.read(self._errors, 1 << 16)
        except BlockingIOError:
            return
        self._stderr = (self._stderr + data)[-_STDERR_BYTES:]
        if not data:
            self._holder.watch(self._errors, None)

    def heard(self, peer: Channel, message: Any) -> None:
        if message["method"] != "cards" and not self._used:
            self._used = True
            Path(self._holder.directory, USED).touch()
        self._requests.put((peer, message))

    def left(self, peer: Channel) -> None:
        self._requests.put((peer, None))

    def exited(self, pid: int, status: int) -> None:
        if pid == self._pid and not self._holder.ending:
            self._exit = f"it exited with status {status}"
            self._holder.end(self._exit)

    def finished(self) -> None:
        if self._ready and self._exit:
            self._thread.join(1)  # for its last answer
        self._pass_on()
        if self._errors >= 0:
            self._read_stderr()
        why = self._exit or self._why or self._holder.ending
        if said := harmless(self._stderr.decode(errors="replace")).strip():
            why += f"; its last words: {said}"
        if self._ready:
            why += "\nThe call may have had its effect, and was not sent again."
        elif self._exit or self._why:
            if self._call.policy and not self._server.network:
                why += "\nIt runs in the jail, with no network unless its configuration has `network: true`."
            cache.keep(self._call, self._server, {"error": why})
        for peer in self._holder.peers:
            peer.send_error(why)


def _installation(file: Path) -> str:
    """What a server's program needs to read of itself: its node_modules or virtual environment, or else the file."""
    for path in (file, file.resolve()):
        for folder in reversed(path.parents):
            if folder.name == "node_modules" or (folder / "pyvenv.cfg").is_file():
                return str(folder)
    return str(file)
