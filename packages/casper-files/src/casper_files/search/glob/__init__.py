"""Globs, for both the `glob` argument of a search and the lines of ignore files.

`matcher` splits a glob into tokens and names, and holds `Glob`. It answers the common kind, such as `*.py`, itself.
Only for the others does it load `regex`, which turns the tokens into a regular expression: `re` is slow to import.
"""
