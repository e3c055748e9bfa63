"""What a tool is, takes and returns.

A `distribution` is what a program brings to core: its tools.lua and optional packages. `layers` finds the declaration
files, and `registry` runs them and holds the tools that they declare, with `schema` shaping each one's parameters for
its card. For a call, `arguments` checks what the model sent, and `results` and `shown` turn what the tool returned into
the records that `wire` defines. `surface` runs a tool that draws, and `configure` reads settings written as Lua.
"""
