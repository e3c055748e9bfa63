"""Terminals: casper-screen's emulator under core's holder, for `term` and for `screen` surfaces.

In casper's process, `primitives` serves the model's calls and `view` serves a person's frames. Both describe a
`program`, start its holder with `starting`, and exchange `messages` with it.

In the holder, `held` joins the `pty` to the emulator. A call's input goes through the `keyboard`, after a new program's
`startup`. Its `waiting.Wait` looks past the `echo` of that input, and its reply has the screen or what is `unreported`.
Each person has a `viewer`, and `spans` paints the screen.
"""
