"""Compiled loops. Importing a module here loads numba, so algorithms do so inside `fit`."""
