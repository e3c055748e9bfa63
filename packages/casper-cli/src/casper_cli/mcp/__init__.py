"""The tools as an MCP server on stdio.

`server` moves bytes, on one thread that never blocks and runs no Lua: `lines` splits what comes in, and `outbox` holds
what waits to go out. `session` is the protocol, and does no I/O. It reads messages with `rpc` and `request`, and puts a
tool's question to the person with `questions`. Each call runs in a `worker`, a fork of the server, taken from the
`pool`. There `tools` turns cards and results into MCP's terms.
"""
