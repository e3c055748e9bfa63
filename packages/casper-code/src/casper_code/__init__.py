"""Reading code by its structure: outlines, finding a definition, and syntax checks.

`languages` tells a file's language, and `grammars` parses it. `definitions` walks the tree, asking `rules/` what each
node defines; `markdown` does the same for headings. `outline` words that for one file, `overview` for a directory, and
`lookup` for a name. `syntax/` finds what a change broke. All of them take text and touch no file, and all parsing runs
under `isolation`. `blanking` and `preprocessor` hide what a grammar cannot read.

`code.lua` reads the files, for casper and for the `command` `casper-outline` alike. `servers/` asks language servers.
"""
