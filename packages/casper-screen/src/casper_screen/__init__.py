"""Drive and test terminal programs from Python."""
