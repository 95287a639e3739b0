"""The bootstrap: schemes draw the resamples, one loop evaluates them, and intervals follow."""
