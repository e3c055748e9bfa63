"""Changing files: only the bytes asked for, in every file or in none.

`write`, `edit` and `apply` are the primitives. Each hands an `Operation` to `commit.transaction.transact`, which locks
the files, asks the operation for its changes, and writes them; nothing outside `commit` writes. `edit` finds its text
with `match`. `apply` reads its patch with `patch`, and `plan` works out the result on an `overlay` of the directory.
`compare` only reads, and uses `diff`, as the previews of the others do. `text` decodes a file so that it encodes back
to the same bytes.

Imports go one way: the primitives, `plan`, `overlay`, `patch`, `match`, `commit`, `diff`, `text`.
"""
