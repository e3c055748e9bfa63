"""Recording what commands change, by comparing the project before each with the project after it.

`recording` is the `with` block around a command, and all that one which changes nothing loads. When the project's
`commit.inventory` suspects a difference, `comparing` has `scan` read those paths inside the jail, and `attribution`
sets aside what the history has already. The rest becomes an entry like any other, and `reply` words it. `coverage` says
what is left out, and `git` knows the two kinds of git's files that are not like the rest: objects and the index.
`intake` and `jailed` carry work across the jail's wall.
"""
