"""Compiled loops. Importing a module here loads numba, so algorithms do so inside `fit`.

numba's cache notices changes to a function's own file only. After editing `lanes`, `draws` or
`node_sets`, delete this folder's `__pycache__`.
"""
