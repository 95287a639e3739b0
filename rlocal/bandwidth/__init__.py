"""Choosing bandwidths: rules of thumb, plug-in methods and cross-validation."""
