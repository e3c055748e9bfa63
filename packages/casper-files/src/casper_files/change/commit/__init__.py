"""The only code that writes users' files.

A change is a value from `nodes`: a path, what it holds, and what it is to hold. `transaction.transact` is the way in.
It takes the `locks`, gets the changes from an operation, adds them to the `history`, records them in the `journal` if
they take more than one rename, and has `disk` make them, while `interference` looks out for signals and other writers.
After an error, `rollback` works out the opposite changes and gives them to `disk` too. After a kill, `journal.recover`
does the same from the record, in a later call, and what it cannot put back is `kept`. Both records are made of
`entries`. Each `project` has a `store` of contents and an `inventory` of its files, and `eviction` bounds its room.
`layout` says where it all is.
"""
