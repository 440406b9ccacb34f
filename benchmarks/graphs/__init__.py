"""Directed graphs, and graphs that grow."""
