"""Changing files: only the bytes asked for, in every file or in none.

`write`, `edit`, `apply` and `undo` are the primitives. Each hands an `Operation` to `commit.transaction.transact`,
which locks the files, asks the operation for its changes, and writes them; nothing outside `commit` writes. `write`
encodes with `rewriting`. `edit` finds its text with `match`. `apply` reads its patch with `patch`, and `plan` works out
the result on an `overlay` of the directory. `undo` picks changes from the `timeline`, `restoring` takes
them back, `reversal` works out their opposite, and `frozen` holds back what a jail may not restore. `commands` adds to
the same history what commands change, `changed` tells a caller's part of it, and `summary` words a list of paths.
`unseen`, `omissions` and `literal_paths` stop or flag what the caller is unlikely to have meant. `compare`
only reads, and uses `diff`, as the `preview` in the others' `results` does. `text` decodes a file so that it encodes
back to the same bytes.

Imports go one way: the primitives, `plan`, `overlay`, `patch`, `match`, `commit`, `diff`, `text`.
"""
