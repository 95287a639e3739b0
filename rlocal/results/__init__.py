"""What every result shares: printing as R does, summaries, and plots."""
