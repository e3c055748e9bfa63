"""Terminals: casper-screen's emulator under core's holder, for `term` and for `screen` surfaces."""
