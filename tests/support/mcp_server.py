"""An MCP server that misbehaves on request: over stdio, or with `http` on a port that it prints. It logs requests."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOOLS = ["count", "env", "read", "wait", "die", "flood", "forget", "odd name", "echo", "busy"]
SCHEMAS = {
    "echo": {
        "properties": {"path": {"type": "string", "default": None}, "n": {"type": "integer"}, "any": {}},
        "oneOf": [{"properties": {"b": {"type": "string"}}}],
    }
}
calls = 0


def answer(message):
    global calls
    with open("heard", "a") as log:
        print(json.dumps(message), file=log)
    params, reply = message.get("params", {}), {"jsonrpc": "2.0", "id": message.get("id")}
    match message["method"], params.get("name"):
        case _ if "id" not in message:
            return None
        case "initialize", _:
            info = {"capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}
            return reply | {"result": info | {"protocolVersion": params["protocolVersion"]}}
        case "tools/list", _:
            tools = [{"name": name, "inputSchema": {"type": "object"} | SCHEMAS.get(name, {})} for name in TOOLS]
            return reply | {"result": {"tools": tools}}
        case "tools/call", "echo":
            text = json.dumps(params["arguments"]) + "\r\n\ud83d"
        case "tools/call", "count" | "odd name":
            calls += 1
            text = f"\x1b[31m{calls}"
        case "tools/call", "env":
            text = json.dumps(dict(os.environ))
        case "tools/call", "read":
            text = Path(params["arguments"]["path"]).read_text()
        case "tools/call", "wait":
            return None
        case "tools/call", "die":
            print("out of luck", file=sys.stderr, flush=True)
            os._exit(3)
        case "tools/call", "flood":
            text = "x" * (5 << 20)
        case _:
            return reply | {"error": {"code": -32601, "message": "no such thing"}}
    return reply | {"result": {"content": [{"type": "text", "text": text}]}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = answer(message)
        body = json.dumps(reply).encode() if reply else b""
        if (name := message.get("params", {}).get("name")) == "busy":
            self.send_error(503)
            return
        known = name != "forget"
        self.send_response(401 if self.headers["X-Key"] != "k" else 404 if not known else 200 if reply else 202)
        for header in {"Content-Type": "application/json", "Mcp-Session-Id": "s", "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(server.server_port, flush=True)
        sys.stdin.read()
    else:
        print("a greeting that is no message", flush=True)
        for line in sys.stdin:
            try:
                reply = answer(json.loads(line))
            except OSError:
                reply = {"jsonrpc": "2.0", "id": json.loads(line)["id"], "error": {"code": 1, "message": "denied"}}
            if reply:
                print(json.dumps(reply), flush=True)
