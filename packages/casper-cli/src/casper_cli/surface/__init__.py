"""Surfaces: tools that draw in part of the person's screen, one frame at a time.

Core defines the frames, and `frames` parses those that come in and builds those that go out. `harness` moves them
over stdin and stdout. `driver` hands each one to the tool's surface, which is Lua or a terminal, and gives exactly one
reply. `hosting` is the other end, for `casper play`: it stands in for a harness in the person's own terminal.
"""
