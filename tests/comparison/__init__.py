"""Seeded random problems, run through live R and rlocal. `python3 run.py compare` is the entry."""
