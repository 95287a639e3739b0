"""From a formula and data to typed columns, and from new data to the same columns."""
