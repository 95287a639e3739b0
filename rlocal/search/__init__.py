"""Exact neighbour search. Every index returns the very same neighbours and distances."""
