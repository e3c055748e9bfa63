"""Starting programs, and making sure that they end.

Every program that a call runs starts in `spawning.spawn`. Most run under a `holder`: a fork of casper that owns the
whole process `tree` and talks to casper over a `channel`. `command` is the plainest work for a holder, one program run
to its end, and `execute` offers it to Lua. A holder that is told to *stay* outlives the call, and the `ledger` is the
list of those, a directory each. Short-lived children need no holder: `child` runs ripgrep, `parallel` forks Python
workers, and a `lifeline` kills either if casper dies. `environment` builds a program's variables, `programs` searches
PATH, and `until` matches the pattern that a call waits for.
"""
