"""Running one call of a tool.

Start at `runner`, which takes a call from its name to its result. It reads `settings` for a `caller`, finds the tool
through `tools`, runs it in `lua`, and shortens what it said with `cut`. A tool acts through primitives, which other
packages declare in a `manifest`. Each is handed the `call`, and may `paint` text, or start a `process` in the call's
`jail`. `system` is what any program needs, and `errors` has the two ways to go wrong.
"""
