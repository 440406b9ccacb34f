"""The scores and times of `algo=auto`."""
