"""Reading patches and applying their hunks to text. Nothing here touches a file.

`parse` finds the patch in what was sent, and passes it to the reader of its format: `diffs` or `envelope`. They use
`names` for file names, `extent` to tell where a hunk ends and prose starts, and `hunks` for a hunk's own lines, and
return the records of `model`. `applying` then finds where each hunk belongs, searching through an `index` of the file's
lines. `binary` decodes git's binary patches.
"""
