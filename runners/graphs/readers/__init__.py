"""Readers of users' files and Python objects."""
