"""A scripted model on 127.0.0.1 that speaks OpenAI's Responses API and Gemini's.

It plays `turns` in order. Each is a list of `Use`s of casper's tools, which it makes under the client's names for them.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAST_WORDS = "That is all."


class ScriptedModel(ThreadingHTTPServer):
    """`tools` holds what the client last offered, by name. `results` has, as text, what it gave back for each use."""

    def __init__(self, turns):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tools, self.results, self.last_request = {}, [], ""
        self._turns = turns
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def name_for(self, tool):
        """As in `mcp_casper_cat`, or `mcp__casper.cat` for one in a namespace."""
        return next((name for name in self.tools if re.fullmatch(rf"(.*casper[_.]+)?{tool}", name)), None)

    def next_calls(self, request, tools, results):
        """Each call's number, name and arguments. A request without tools, as for a title, gets none."""
        if not tools:
            return []
        self.last_request, self.tools, self.results = json.dumps(request), tools, results
        done = 0
        for turn in self._turns:
            if done == len(results):
                return [(done + at, self.name_for(use.tool), use.args) for at, use in enumerate(turn)]
            done += len(turn)
        return []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/responses"):
            reply = _responses(self.server, request)
            events = _response_events(reply) if request.get("stream") else None
        else:
            reply = _gemini(self.server, request)
            events = [reply] if "stream" in self.path else None
        body = "".join(f"data: {json.dumps(event)}\n\n" for event in events) if events else json.dumps(reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if events else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def _responses(model, request):
    tools = {}
    for tool in (tool for holder in (request, *request["input"]) for tool in holder.get("tools", [])):
        if tool["type"] == "namespace":
            tools |= {f"{tool['name']}.{inner['name']}": inner for inner in tool["tools"]}
        else:
            tools[tool.get("name", tool["type"])] = tool
    outputs = [item for item in request["input"] if item.get("type") == "function_call_output"]
    results = [_texts(item["output"]) for item in sorted(outputs, key=lambda item: item["call_id"])]

    output = []
    for number, full_name, args in model.next_calls(request, tools, results):
        namespace, _, name = full_name.rpartition(".")
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number:03}", "status": "completed"}
        output.append(
            call | {"name": name, "arguments": json.dumps(args)} | ({"namespace": namespace} if namespace else {})
        )
    content = [{"type": "output_text", "text": LAST_WORDS, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    reply = {"id": "resp_1", "object": "response", "created_at": 1, "model": request["model"], "status": "completed"}
    return reply | {"output": output or [message], "usage": usage}


def _response_events(reply):
    events = [{"type": "response.created", "response": reply | {"output": [], "status": "in_progress"}}]
    for index, item in enumerate(reply["output"]):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        if item["type"] == "message":
            events.append({"type": "response.output_text.delta", "item_id": item["id"], "delta": LAST_WORDS})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    return [*events, {"type": "response.completed", "response": reply}]


def _gemini(model, request):
    tools = {tool["name"]: tool for group in request.get("tools", []) for tool in group.get("functionDeclarations", [])}
    parts = [part for content in request["contents"] for part in content["parts"]]
    results = [_texts(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]
    calls = model.next_calls(request, tools, results)
    answer = [{"functionCall": {"name": name, "args": args}} for _, name, args in calls] or [{"text": LAST_WORDS}]
    return {"candidates": [{"content": {"role": "model", "parts": answer}, "finishReason": "STOP"}]}


def _texts(value):
    """All the text in a result, however the client has wrapped it."""
    if isinstance(value, (dict, list)):
        return "\n".join(map(_texts, value.values() if isinstance(value, dict) else value))
    return str(value)
