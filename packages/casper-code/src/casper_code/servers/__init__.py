"""`references`, `rename` and `check`, through a language server that is started for one call and so is never stale.

`tools.lua` beside this file reads the files, and makes the change. A `project` holds their texts as `documents`.
`catalogue` says which server a file has, `connection` runs one in a jail and speaks JSON-RPC, and `session` asks it the
protocol's questions. `symbols` turns a name into places, and `identifiers` is what the parser knows of a place. Then
`references`, `rename` and `diagnostics` each answer one tool, and `listing` words places for them.

A server runs a project's code, so nothing that it says is trusted: no file is ever read because a server named it.
"""
