"""What holds for every function: hard inputs, invariances, degenerate data, limits."""
