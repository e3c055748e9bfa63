"""`make bench`: every speed target, as ratios measured in one run."""
