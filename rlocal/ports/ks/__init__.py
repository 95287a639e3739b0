"""Ports of the ks package."""
