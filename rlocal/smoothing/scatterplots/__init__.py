"""The scatterplot smoothers that R scripts call."""
