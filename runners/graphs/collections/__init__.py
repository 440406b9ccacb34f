"""Readers and generators of graph collections."""
