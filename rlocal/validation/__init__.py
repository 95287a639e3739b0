"""Prediction error by cross-validation, and tuning by it."""
