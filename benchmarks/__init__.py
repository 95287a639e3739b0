"""rlocal beside its peers, timed in one run. Start it with `python run.py benchmark`."""
