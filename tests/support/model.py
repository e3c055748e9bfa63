"""A scripted chat-completions server on 127.0.0.1.

model.answer = lambda request: Say("done") if request.results else Use("bash", command="ls")
model.script(Use("cat", path="a.txt"), Error(400, "no credit"))
gate = model.hold(Say("at last"))  # an answer like any other, sent after gate.release()
model.script([Say("half"), model.hold(Say(" and half"))])  # the stream pauses at the gate
"""

import itertools
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str


class Use:
    """A tool call. An answer is a `Say`, a `Use`, a list of those and a `Usage`, an `Error` or a `Held`."""

    def __init__(self, tool, /, **args):
        self.tool, self.args = tool, args


@dataclass
class Usage:
    prompt: int = 100
    completion: int = 10


@dataclass
class Error:
    status: int
    message: str


class Held:
    """`asked` is set once a request waits for this answer."""

    def __init__(self, answer):
        self.answer = answer
        self.asked, self.released = threading.Event(), threading.Event()

    def release(self):
        self.released.set()


class Request:
    def __init__(self, body):
        self.body = body
        self.model = body["model"]
        self.messages = body["messages"]
        self.tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools", [])}
        self.system = "\n".join(self.texts("system", "developer"))
        self.prompts = self.texts("user")
        self.results = self.texts("tool")
        self.turn = len(self.texts("assistant"))
        self.last = _text(self.messages[-1])

    def texts(self, *roles):
        return [_text(message) for message in self.messages if message["role"] in roles]


class Model:
    """`answer` is a function of the `Request`, run on that request's own thread. `requests` holds all so far."""

    def __init__(self):
        self.requests = []
        self.answer = lambda request: Say("ok")
        self._held = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def script(self, *answers):
        """Give these answers in order, then say "done" for ever. A function among them is given the request."""
        left = iter(answers)

        def answer(request):
            step = next(left, Say("done"))
            return step(request) if callable(step) else step

        self.answer = answer

    def hold(self, answer):
        self._held.append(held := Held(answer))
        return held

    def close(self):
        for held in self._held:
            held.release()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    call_numbers = itertools.count(1)

    def do_POST(self):
        model = self.server.model
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        model.requests.append(request)
        answer = model.answer(request)
        while isinstance(answer, Held):
            answer.asked.set()
            answer.released.wait()
            answer = answer.answer
        if isinstance(answer, Error):
            self._send(answer.status, "application/json", [json.dumps({"error": {"message": answer.message}})])
        else:
            self._send(
                200, "text/event-stream", self._events(request, answer if isinstance(answer, list) else [answer])
            )

    def _events(self, request, parts):
        for chunk in self._chunks(request, parts):
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"

    def _chunks(self, request, parts):
        def chunk(delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return {"id": "scripted", "object": "chat.completion.chunk", "model": request.model, "choices": [choice]}

        uses = [part for part in parts if isinstance(part, Use)]
        usage = next((part for part in parts if isinstance(part, Usage)), Usage())
        yield chunk({"role": "assistant", "content": "".join(part.text for part in parts if isinstance(part, Say))})
        for held in (part for part in parts if isinstance(part, Held)):
            held.asked.set()
            held.released.wait()
            yield chunk({"content": held.answer.text})
        for index, use in enumerate(uses):
            function = {"name": use.tool, "arguments": json.dumps(use.args)}
            call = {"index": index, "id": f"call{next(self.call_numbers)}", "type": "function", "function": function}
            yield chunk({"tool_calls": [call]})
        tokens = {"prompt_tokens": usage.prompt, "completion_tokens": usage.completion}
        yield chunk({}, "tool_calls" if uses else "stop") | {"usage": tokens | {"total_tokens": sum(tokens.values())}}

    def _send(self, status, kind, pieces):
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece.encode())
        except ConnectionError:  # the client was stopped while its answer was held
            pass

    def log_message(self, *args):
        pass


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
