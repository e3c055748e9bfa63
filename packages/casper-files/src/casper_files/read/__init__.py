"""Reading files and directories. Nothing here writes.

`window` (casper.fs.read) and `listing` (ls and stat) are the primitives. Each first asks `locate` for the entry that a
path names; if there is none, `missing` finds a look-alike or words the failure. `opening` opens only regular files, so
that no read can hang. `textfile` gives an open file as decoded blocks, from any byte on, to `window` and to grep, and
`media` names the format of a file that is not text. `notebook` makes a notebook's cells into text, and `seen` records
what `cat` has shown.
"""
