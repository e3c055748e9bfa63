"""Searching a tree by name (`find`) and by content (`grep`).

Both primitives start from a `scope`: the set of files that the call's path, glob and ignore rules select. `walk` lists
those files, asking glob/ and ignore/ about each directory, and `find` needs no more. For `grep`, `contents` reads them
as passages of lines, and the `engine` decides which match the `pattern`, whose meaning is expression/'s. All else only
rules text out, before it is decoded: the words that a match must hold, and `ripgrep`, which a `matcher` gives batches
of passages and which reads a `large` file itself. So no answer depends on whether it is installed. `counts` is the
first pass, over every file, and `excerpts` the second, over the few that are shown. `near_glob` and `near_pattern`
explain an empty result.
"""
