"""The verbs of the casper command, one module each, imported only when that verb is called.

A module's `main(door)` returns the rows of its reply, or raises a Refusal. One that has a protocol of its own, such as
`surface` or `mcp`, writes through the door and exits. A new verb needs a module here and a line in `VERBS`.
"""

VERBS = {
    "verbs": "list these verbs",
    "tools": "list the tools, as cards for a model",
    "run": "run one call from stdin, or `run <tool> name=value…`",
    "surface": "`surface <tool>`: draw a tool's surface, in frames on stdin and stdout",
    "needs": "list the settings",
    "configure": "keep the settings on stdin, written as Lua, for this caller",
    "acknowledge": "trust the installed packages as they are now",
    "client": "there is no client library; use `run`",
    "doctor": "say what loaded, what did not and why",
    "image": "`image PATH`: a picture in base64, scaled down to 256 KiB",
    "workflows": "list or read the skills that the request on stdin names",
    "jail": "`jail [--write PATH] [--read PATH] [--env NAME] [--reach] [--read-only] -- COMMAND…`: run it in the jail",
    "allow": "`allow [HOST…] [--read PATH] [--write PATH] [--env NAME] [--everywhere] [--remove | --list]`: grants",
    "play": "`play <tool> name=value…`: run a tool in this terminal, surfaces and questions included",
    "mcp": "`mcp [--root DIR] [--tools a,b] [--no-jail | --offline | --reach] [--no-compact]`: serve an MCP client",
    "pi-extension": "print the path of the extension, for `pi -e`",
}
MODULES = {"image": "magi.image", "workflows": "magi.workflows", "pi-extension": "verbs.pi_extension"}
UNLISTED = {"lua-api": "client"}
