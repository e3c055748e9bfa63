"""The protocol: lines come in, and messages and jobs go out."""

from __future__ import annotations

import time

from casper_cli.mcp import rpc
from casper_cli.mcp.request import META, SERVER, VERSIONS, WITH_HANDSHAKE, Request
from casper_core.errors import Failure
from casper_core.system.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from casper_cli.mcp.lines import Oversized
    from casper_cli.mcp.questions import RequestStates
    from casper_cli.mcp.rpc import Message
    from casper_core.tools.wire import Ask

MAX_RUNS = 3
MAX_HELD_BYTES = 128 << 20
MAX_LISTENERS = 64
_JOB_BYTES = 8 << 10  # counted for each job beside its message, which bounds their number too


class Job:
    """A request that takes Lua to answer: a call of `tool`, or with None the listing."""

    def __init__(self, request: Request, size: int, tool: str | None = None, args: Message | None = None) -> None:
        self.request = request
        self.size = size + _JOB_BYTES
        self.tool = tool
        self.args = args
        self.answered: str | None = None
        self.unanswered = ""  # what to say if its question gets no answer
        self.runs = 0
        self.began = time.monotonic()
        self.reported = 0
        self.last_line = ""  # of a running command


class Session:
    """Whoever is told to `start` a job calls `finish` with its outcome later, unless told to `stop` it."""

    def __init__(
        self,
        send: Callable[[object], None],
        start: Callable[[Job], None],
        stop: Callable[[Job], None],
        instructions: str,
    ) -> None:
        self._send, self._start, self._stop = send, start, stop
        self._about = {"capabilities": {"tools": {"listChanged": True}}, "instructions": instructions}
        self._handshake: Message | None = None  # the client's capabilities
        self._jobs: dict[Job, None] = {}
        self._held_bytes = 0
        self._listeners: dict[Request, bool] = {}  # and whether each wants to hear of the tools
        self._questions: dict[str, tuple[Job, list[str]]] = {}  # by the id of our request, with the choices
        self._asked = 0
        self._states: RequestStates | None = None

    def receive(self, line: bytes | Oversized) -> None:
        try:
            value = rpc.decode(line)
        except rpc.Fault as fault:
            self._send(fault.reply(fault.id))
            return
        assert isinstance(line, bytes)
        if isinstance(value, list):
            batch = rpc.Batch(len(value), self._send)
            for message in value:
                self._take(message, batch.add, len(line) // len(value), batched=True)
        else:
            self._take(value, lambda reply: self._send(reply) if reply else None, len(line), batched=False)

    def finish(self, job: Job, outcome: Message) -> None:
        """`outcome` is a result of `tools/list` or `tools/call`, or else has one of `ask`, `refused` and `stopped`."""
        job.runs += 1
        if "ask" in outcome:
            job.unanswered = outcome.get("unanswered", "")
            self._ask(job, outcome["ask"])
        elif "refused" in outcome:
            self._release(job).refuse(rpc.Fault(*outcome["refused"]))
        elif "tools" in outcome:
            self._release(job).answer_listing(outcome)
        elif "stopped" in outcome:
            self._fail(job, outcome["stopped"])
        else:
            self._release(job).answer(outcome)

    def report_progress(self, job: Job) -> None:
        """Progress is the age of the request in whole seconds, since nobody knows how much of a command is left."""
        seconds = int(time.monotonic() - job.began)
        if seconds > job.reported and (token := job.request.progress_token) is not None:
            job.reported = seconds
            message = job.last_line or f"running for {seconds} s"
            params = {"progressToken": token, "progress": seconds, "message": message}
            self._send(rpc.notification("notifications/progress", params))

    def tools_changed(self) -> None:
        method = "notifications/tools/list_changed"
        if self._handshake is not None:
            self._send(rpc.notification(method))
        for request, wanted in self._listeners.items():
            if wanted:
                self._send(rpc.notification(method, _subscription(request)))

    def close(self) -> None:
        """Answer all that is still open."""
        why = "the server ended before this request did; an edit that had begun is either finished or undone"
        for job in list(self._jobs):
            self._stop(job)
            self._release(job).refuse(rpc.Fault(rpc.INTERNAL_ERROR, why))
        for request in self._listeners:
            request.answer(_subscription(request))

    def _take(self, message: Any, reply: Callable[[Message | None], None], size: int, batched: bool) -> None:
        try:
            if rpc.is_reply(message):
                self._hear_answer(message)
            else:
                rpc.check(message)
                if "id" in message:
                    self._serve(message["method"], Request(message, reply, self._handshake), size, batched)
                    return
                if message["method"] == "notifications/cancelled" and isinstance(message.get("params"), dict):
                    self._cancel(rpc.identifier(message["params"].get("requestId")))
        except rpc.Fault as fault:
            reply(fault.reply(rpc.identifier(message.get("id")) if isinstance(message, dict) else None))
        else:
            reply(None)

    def _serve(self, method: str, request: Request, size: int, batched: bool) -> None:
        match method:
            case "tools/call":
                self._call(request, size)
            case "tools/list" if request.params.get("cursor"):
                raise rpc.Fault(rpc.INVALID_PARAMS, "`cursor` is not one that this server gave; the list is one page")
            case "tools/list":
                self._start(self._hold(Job(request, size)))
            case "initialize":
                self._handshake = rpc.member(request.params, "capabilities")
                wanted = request.params.get("protocolVersion")
                version = wanted if wanted in WITH_HANDSHAKE else WITH_HANDSHAKE[0]
                request.answer({"protocolVersion": version, "serverInfo": SERVER} | self._about)
            case "server/discover":
                request.answer_listing({"supportedVersions": VERSIONS} | self._about)
            case "ping":
                request.answer({})
            case "subscriptions/listen" if batched:
                raise rpc.Fault(rpc.INVALID_REQUEST, "a subscription never ends, so it cannot be part of a batch")
            case "subscriptions/listen":
                self._listen(request)
            case _:
                raise rpc.Fault(rpc.METHOD_NOT_FOUND, f"no such method: {method}")

    def _call(self, request: Request, size: int) -> None:
        name = request.params.get("name")
        if not isinstance(name, str):
            raise rpc.Fault(rpc.INVALID_PARAMS, "`name` must be the name of a tool")
        job = Job(request, size, name, rpc.member(request.params, "arguments"))
        if request.stateless and "requestState" in request.params:
            try:
                job.runs, job.answered = self._request_states().resumed(request.params)
            except Failure as error:
                self._fail(self._hold(job), f"did not go on: {error}")
                return
        self._start(self._hold(job))

    def _listen(self, request: Request) -> None:
        wanted = rpc.member(request.params, "notifications").get("toolsListChanged") is True
        if len(self._listeners) >= MAX_LISTENERS:
            raise rpc.Fault(rpc.INTERNAL_ERROR, f"{MAX_LISTENERS} subscriptions are open; cancel one first")
        self._listeners[request] = wanted
        params = _subscription(request) | {"notifications": {"toolsListChanged": True} if wanted else {}}
        self._send(rpc.notification("notifications/subscriptions/acknowledged", params))

    def _cancel(self, id: str | int | None) -> None:
        for job in [job for job in self._jobs if job.request.id == id]:
            self._stop(job)
            self._release(job).drop()
        self._listeners = {request: wanted for request, wanted in self._listeners.items() if request.id != id}
        for asked in [asked for asked, (job, _) in self._questions.items() if job not in self._jobs]:
            del self._questions[asked]
            self._send(rpc.notification("notifications/cancelled", {"requestId": asked}))

    def _ask(self, job: Job, ask: Ask) -> None:
        from casper_cli.mcp import questions

        instead = job.unanswered or f"The question was: {ask['question']}"
        if not questions.can_be_asked(job.request.capabilities):
            why = "needs an answer from the person, and this MCP client cannot ask for one (it has no elicitation)"
            self._fail(job, f"{why}. {instead}")
        elif job.runs >= MAX_RUNS:
            self._fail(job, f"still had a question after {MAX_RUNS - 1} answers. {instead}")
        elif job.request.stateless:
            result = self._request_states().input_required(job.request.params, ask, job.runs, job.unanswered)
            self._release(job).answer(result)
        else:
            self._asked += 1
            id = f"casper-{self._asked}"
            self._questions[id] = job, questions.choices(ask)
            self._send({"jsonrpc": "2.0", "id": id} | questions.elicitation(ask))

    def _request_states(self) -> RequestStates:
        from casper_cli.mcp.questions import RequestStates

        self._states = self._states or RequestStates()
        return self._states

    def _hear_answer(self, message: Message) -> None:
        from casper_cli.mcp import questions

        if not (asked := self._questions.pop(str(rpc.identifier(message.get("id"))), None)):
            return
        job, offered = asked
        try:
            job.answered = questions.answer_in(message, offered, job.unanswered)
        except Failure as error:
            self._fail(job, f"did not go on: {error}")
        else:
            self._start(job)

    def _fail(self, job: Job, why: str) -> None:
        request = self._release(job)
        if job.tool is None:
            request.refuse(rpc.Fault(rpc.INTERNAL_ERROR, f"the listing {why}"))
        else:
            request.answer({"content": [{"type": "text", "text": clean(f"`{job.tool}` {why}")}], "isError": True})

    def _hold(self, job: Job) -> Job:
        if self._held_bytes + job.size > MAX_HELD_BYTES:
            raise rpc.Fault(
                rpc.INTERNAL_ERROR, "too many requests are waiting; send this one again when some have ended"
            )
        self._held_bytes += job.size
        self._jobs[job] = None
        return job

    def _release(self, job: Job) -> Request:
        self._held_bytes -= job.size
        del self._jobs[job]
        return job.request


def _subscription(request: Request) -> Message:
    return {"_meta": {f"{META}subscriptionId": request.id}}
