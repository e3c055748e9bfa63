"""The syntax warning: what a change broke, in a file that parsed before it.

`check` picks the judge that is least often wrong about each language. `python` and `data` use Python's own parsers.
`c` does little more than pair brackets, since macros defeat a grammar. `trees` asks tree-sitter about the rest, and
has `brackets` name the place where it can. Shell scripts never get here: code.lua asks bash itself.
"""
