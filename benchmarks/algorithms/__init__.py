"""The algorithms' speed, beside their usual implementations."""
