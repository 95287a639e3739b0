"""Data as users hold it, turned into typed columns. No other layer looks at a dtype."""
