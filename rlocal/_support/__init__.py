"""Plumbing that every layer shares: argument checks, warnings, threads."""
