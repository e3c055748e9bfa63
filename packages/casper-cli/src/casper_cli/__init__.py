"""The casper command: a tool runner and terminal surface for coding agents.

`main` picks a module of `verbs` and hands it a `door`, the process's own streams, which encodes the reply as JSON, as
CBOR or, through `person`, as text. `request` reads a call, and `wiring` opens core's runner with tools.lua and the
optional packages. The longer exchanges have folders: `surface` for frames, `mcp` for the MCP server, `pi` for the Pi
extension, and `magi` for all that only magi needs.
"""

__version__ = "0.2.0"
