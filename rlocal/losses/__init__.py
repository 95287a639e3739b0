"""Losses, which score a prediction against the truth and say which prediction is best."""
