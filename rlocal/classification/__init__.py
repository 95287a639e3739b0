"""Classifiers built on a density for each class."""
