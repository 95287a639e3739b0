"""Sums of kernel weights: exact ones for every estimator, and binned ones as R has them."""
