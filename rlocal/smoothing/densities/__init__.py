"""Kernel density estimates in one or several numeric variables."""
