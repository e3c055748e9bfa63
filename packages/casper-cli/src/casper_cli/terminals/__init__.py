"""Terminals: casper-screen's emulator under core's holder, for `term` and for `screen` surfaces.

In casper's process, `primitives` serves the model's calls and `view` serves a person's frames. Both describe a
`program`, start its holder with `starting`, and exchange `messages` with it. In the holder, `held` joins the `pty` to
the emulator, with a `waiting.Wait` for each call in progress and a `viewer` for each person; `spans` paints the screen.
"""
