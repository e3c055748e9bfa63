"""Searching a tree by name and by content."""
