"""The small functions of base R that scripts use around a model."""
