"""Finding, opening and reading files."""
