"""Processes: the holder that owns them, and the commands and jobs that run under it."""
