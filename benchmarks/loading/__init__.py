"""Time and memory of reading files."""
