"""What this package adds to casper."""

import os

from casper_core.manifest import Manifest, Primitive, resolve
from casper_core.settings import Setting, table

# Both run outside the jail: a server is started through a holder, which jails it.
MANIFEST = Manifest(
    {
        "mcp.call": Primitive("casper_mcp.kept:call_tool", outside=True),
        "mcp.cards": Primitive("casper_mcp.cards:cards", outside=True),
    },
    settings=[Setting("mcp_servers", "table", "other MCP servers whose tools to offer, by alias", table)],
    declarations=[f"{os.path.dirname(__file__)}/mcp.lua"],
    doctor=[lambda call: resolve("casper_mcp.cards:doctor_rows")(call)],
)
