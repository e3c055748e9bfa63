"""The two kinds of work that this package enters in a caller's ledger."""

from casper_core.process.ledger import Kind

JOBS = Kind("job", most=32, id_bytes=4, how_to_end="end one with `job` and `kill`")
# A person may attach from another caller, so a terminal's id cannot be guessed.
TERMINALS = Kind("terminal", most=16, id_bytes=10, how_to_end="end one with `term` and `close`")
