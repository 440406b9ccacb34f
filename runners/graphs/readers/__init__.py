"""Readers of users' files."""

METHOD_VERSION = 2  # of all that turns files into a data set; see runners/study/identity.py
