"""How often intervals, bands and tests keep their stated level, by simulation."""
