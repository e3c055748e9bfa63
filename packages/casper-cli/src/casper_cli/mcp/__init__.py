"""The tools as an MCP server on stdio.

`session` is the protocol, and does no I/O. `server` moves its bytes, on one thread that never blocks and runs no Lua.
Each call runs in a `worker`, a fork of the server.
"""
