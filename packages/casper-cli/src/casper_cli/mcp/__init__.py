"""The tools as an MCP server on stdio.

`server` moves bytes, on one thread that never blocks and runs no Lua: `lines` splits what comes in, and `outbox` holds
what waits to go out. `session` is the protocol, and does no I/O. It reads messages with `rpc` and `request`, and puts a
tool's question to the person with `questions`. The `pool` decides when each call starts. It runs in a `worker`, a fork
of the server that is used once, and has usually loaded the Lua ahead. There `tools` turns cards and results into MCP's
terms, with names and schemas made `portable`.
"""
