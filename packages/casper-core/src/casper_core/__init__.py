"""The registry, the Lua API and the mechanisms behind casper's tools.

Start at `runner`, which takes one call from its name to its result. It reads `settings` for a `caller`, finds the tool
through `tools`, runs it in `lua`, and shortens what it said with `cut`. A tool acts through primitives, each of which
is handed the `call`: those of `shell`, `search`, `change` and `paint`, which stand on `process` and `fs`. `system` is
what any program needs, and `errors` has the two ways to go wrong. Imports run only downwards, in that order.
"""
