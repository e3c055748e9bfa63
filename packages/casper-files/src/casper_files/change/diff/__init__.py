"""Comparing two texts.

`runs` measures how far two sequences agree. `alignment` uses it to find which lines or tokens differ, in bounded time,
and `unified` writes those differences as a diff. It is written by hand because difflib takes seconds on large files
with many repeated lines, and marks lines that have not changed.
"""
