"""A server's tools and results, in casper's terms."""

import hashlib
import json
import re
from typing import Any

from casper_core.system.escapes import harmless
from casper_mcp.config import Server

_TEXT = {"type": "string"}
_EXTRAS: dict[str, tuple[str, list[str], dict[str, Any]]] = {
    "resources": ("List its resources or their templates, or read one.", ["list", "templates", "read"], {"uri": _TEXT}),
    "prompts": ("List its prompts, or get one.", ["list", "get"], {"name": _TEXT, "arguments": {"type": "object"}}),
}
USAGE = {"resources": "list, templates, or read with `uri`", "prompts": "list, or get with `name`"}


def tool_name(alias: str, tool: str) -> str:
    """A name that model providers would reject has a digest in place of the server's own."""
    name = f"mcp__{alias}__{tool}"
    if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        return name
    return f"mcp__{alias}__{hashlib.sha256(tool.encode()).hexdigest()[:32]}"


def cards(server: Server, tools: list[dict[str, Any]], resources: bool, prompts: bool) -> list[dict[str, Any]]:
    def card(name: str, method: str, tool: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
        named = {"name": name, "server": server.alias, "method": method, "tool": tool, "needs": server.needs}
        about = harmless(f"[MCP {server.alias}] {description}")
        return named | {"description": about, "parameters": json.dumps(_one_object(parameters))}

    listed = [
        card(tool_name(server.alias, name), "tool", name, tool.get("description") or name, tool["inputSchema"])
        for tool in tools
        if server.offers(name := tool["name"])
    ]
    for method, offered in (("resources", resources), ("prompts", prompts)):
        if offered and server.tools is None:
            about, actions, more = _EXTRAS[method]
            schema = {"properties": {"action": _TEXT | {"enum": actions}, **more}, "required": ["action"]}
            listed.append(card(f"mcp_{server.alias}_{method}", method, "", about, schema))
    return listed


def _one_object(schema: dict[str, Any]) -> dict[str, Any]:
    """Model providers reject a choice at the top of a schema. Its arguments are all listed, and the server checks."""
    choices: dict[str, list[object]] = {}
    for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        if isinstance(branch, dict):
            for name, declared in branch.get("properties", {}).items():
                choices.setdefault(name, []).append(declared)
    properties = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in choices.items()}
    rest = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "allOf", "enum", "not")}
    return {"type": "object"} | rest | {"properties": properties | (schema.get("properties") or {})}


def result(given: dict[str, Any]) -> dict[str, Any]:
    """Text as it is, and pictures attached. A line stands for each block that is not text."""
    lines, images = [], []
    for block in given.get("content", ()):
        inner = block.get("resource", block)
        data, media = inner.get("data") or inner.get("blob"), inner.get("mimeType", "unknown type")
        if "text" in inner:
            lines.append(inner["text"])
        elif data and media.startswith("image/"):
            images.append({"data": data})
            lines.append(f"(a picture: {media}, {len(data) * 3 // 4} bytes)")
        elif data:
            lines.append(f"(left out: {len(data) * 3 // 4} bytes of {media})")
        else:
            lines.append(json.dumps(block, ensure_ascii=False))
    structured = given.get("structuredContent")
    if structured is not None and not any("text" in block for block in given.get("content", ())):
        lines.append(json.dumps(structured, ensure_ascii=False))
    said = "\r\n".join(map(harmless, "\n".join(lines).split("\r\n")))  # a file's line endings are part of it
    return {"said": said, "failed": bool(given.get("isError")), "images": images}
