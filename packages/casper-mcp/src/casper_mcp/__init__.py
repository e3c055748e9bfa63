"""The tools of other MCP servers.

`config` reads which there are, `cards` lists their tools from a cache, and `kept` reaches the holder of one. Those are
on the path of a call, so they import little. In the holder, `holding` runs the server, and `session` speaks to it
through the SDK, over one of the `transports`.
"""
