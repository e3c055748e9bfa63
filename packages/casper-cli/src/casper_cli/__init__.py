"""The casper command: a tool runner and terminal surface for coding agents."""

__version__ = "0.1.0"
