"""The predictions of many refits at once, from how often each row is drawn."""
