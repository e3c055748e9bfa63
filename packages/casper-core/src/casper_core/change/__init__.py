"""Changing files: only the bytes asked for, in every file or in none."""
