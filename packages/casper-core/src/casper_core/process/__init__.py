"""Starting programs, and making sure that they end.

Every program that a call runs starts in `spawning.spawn`. Most run under a `holder`: a fork of casper that owns the
whole process `tree` and talks to casper over a `channel`. `command` is the plainest work for a holder, one program run
to its end. A holder that is told to *stay* outlives the call; the `ledger` is the list of those, a directory each, and
`jailed` keeps each one's jail. A short-lived `fork` needs no holder: it runs Python, in `parallel` or `confined` to the
jail, and a `lifeline` kills it if casper dies. A call enters the jail once; a `glance` at the project takes a narrower
one, and a waiting process enters both `ahead` of its call. Each of those two stays right by `looking` at the paths that
are asked about. `environment` builds a program's variables, and `programs` searches PATH.
"""
