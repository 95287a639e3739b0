"""Kernel density estimation and kernel regression."""
