"""The Lua interpreter that tools run in, and the bridge between it and Python.

`interpreter` makes one Lua state from lupa, which `binding` imports. prelude.lua then removes the state's access to the
system and builds the `casper.*` API. A function of that API that is written in Python is a primitive: `primitives` has
the table of them and checks their arguments, and `values` copies those arguments and the results across. `json` and
`stream` are the primitives that belong to no other folder. A hook in the prelude stops Lua that loops; `alarm` gives up
on Lua that the hook cannot stop. `bytecode` keeps the shipped files compiled.
"""
