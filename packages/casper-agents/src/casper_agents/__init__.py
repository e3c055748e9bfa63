"""Sub-agents for casper, run by Pi."""
