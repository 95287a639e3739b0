"""Distances, as maps from typed predictors to coordinates that an index can search."""
