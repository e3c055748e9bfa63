"""The syntax warning: what a change broke, in a file that parsed before it.

`check` picks the judge that is least often wrong about each language. `python` and `data` use Python's own parsers.
`brackets` only pairs brackets, for languages whose macros defeat a grammar. `trees` asks tree-sitter, and has
`brackets` name the place where it can.
"""
