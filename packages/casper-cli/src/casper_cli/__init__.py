"""The casper command: a tool runner and terminal surface for coding agents."""
