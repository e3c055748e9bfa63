"""Searching a tree by name (`find`) and by content (`grep`).

Both primitives start from a `scope`: the set of files that the call's path, glob and ignore rules select. `walk` lists
those files, asking glob/ and ignore/ about each directory, and `find` needs no more. `grep` makes two passes. `counts`
counts the matches in each file, with `ripgrep` if it is installed and with `builtin` for whatever that leaves;
`pattern` spells the expression for each of them. `excerpts` then reads the lines to show from the first few files.
"""
