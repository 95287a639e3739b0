"""The entry points of R's packages, each with its own rules for ties and weights."""
