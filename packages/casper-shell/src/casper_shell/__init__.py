"""The `shell` and `job` tools' mechanism: commands that feel like one session, though each has a new shell.

`run` starts a command under a holder, from the `state` that the last one left: a directory, the environment, and the
`definitions` of functions and their variables. `script` passes all that to the shell as data, and the shell's `report`
says where it left off. `transcript` turns its bytes into text, with `repeats` folded and `progress` shown where the
harness asks.

A command that is sent to the background, or leaves something running, becomes one of the `jobs`: its holder writes the
output to a `log`, which later calls read. The holder also saves the output of a command that was `cancelled`. A later
call hears of both as `news`. `execute` runs one program for a plugin, with no shell.

Under a jail, `jail_news` says what was denied, and `outside` prepares a command that the person has let out.
"""
