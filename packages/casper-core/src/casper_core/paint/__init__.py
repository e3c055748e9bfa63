"""Painting: text as lines of spans, each with a role that the harness colours.

There are four painters, each a primitive: `plain`, `diff`, `ansi` for a program's colours, and `code`, which gets a
Pygments lexer from `lexers`. A painter only divides its text into runs, each with a role. `spans` makes those into
lines that are bounded and safe to draw, and `types` describes the result.
"""
