"""The only numba code. Other layers import these modules on first use, as numba loads slowly."""
