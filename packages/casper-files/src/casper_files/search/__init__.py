"""Searching a tree by name (`find`) and by content (`grep`).

Both primitives start from a `scope`: the set of files that the call's path, glob and ignore rules select. `walk` lists
those files, asking glob/ and ignore/ about each directory, and `find` needs no more. For `grep`, `contents` reads them
as passages of UTF-8, and a `matcher` gives batches of those to `ripgrep`, or else to `builtin`; `pattern` spells the
expression for each. Neither opens a file, so they cannot differ on what is searched. `counts` is the first pass, over
every file, and `excerpts` the second, over the few that are shown. `near_glob` and
`near_pattern` explain an empty result.
"""
