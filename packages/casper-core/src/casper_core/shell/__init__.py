"""The `shell` and `job` tools' mechanism: commands that feel like one session, though each has a new shell.

`run` starts a command under a holder, from the directory and variables that `state` carried over from the last one.
`script` passes the command to the shell as data and reads back where it left off, and `transcript` turns its bytes
into text. A command that is sent to the background, or leaves something running, becomes one of the `jobs`: its holder
writes the output to a `log`, which later calls read.
"""
