"""A study: its trial loop, its identity, and its folder of results."""
