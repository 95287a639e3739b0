"""Neighbour search. All the exact indexes return the very same neighbours and distances."""
