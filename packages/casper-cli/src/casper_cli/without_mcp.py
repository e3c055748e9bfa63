"""What stands in for casper-mcp where it or its SDK is not installed, so that no server is lost silently."""

from __future__ import annotations

import os

from casper_core.manifest import Manifest, Primitive
from casper_core.settings import Setting, table
from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def missing(call: Call) -> str | None:
    files = [
        name.removesuffix(".json") for name in storage.names(f"{directories.data()}/mcp") if name.endswith(".json")
    ]
    if not (aliases := sorted({*files, *call.settings.values.get("mcp_servers", {})})):
        return None
    advice = "in a checkout of casper, run: pip install '.[mcp]'"
    return f"the tools of the MCP servers {', '.join(aliases)} need casper's extra `mcp`; {advice}"


MANIFEST = Manifest(
    {"mcp.missing": Primitive(f"{__name__}:missing", outside=True)},
    settings=[Setting("mcp_servers", "table", "other MCP servers whose tools to offer, with the extra `mcp`", table)],
    declarations=[f"{os.path.dirname(__file__)}/without_mcp.lua"],
    doctor=[lambda call: [{"kind": "warning", "why": why}] if (why := missing(call)) else []],
)
