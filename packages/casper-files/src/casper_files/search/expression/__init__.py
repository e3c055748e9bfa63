"""What a pattern means.

`parser` reads it, with `sets` and `classes`, into a `tree`. All else is made from that tree, so nothing reads the
pattern a second way: `python` spells it for `re`, which decides what matches, and `sieve` gives the looser tests that
only rule text out.
"""
