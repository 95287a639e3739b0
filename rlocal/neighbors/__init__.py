"""Nearest-neighbour classification and regression."""
