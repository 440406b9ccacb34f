"""Algorithms. Each is a class from `runners.algos.base` and a YAML in `conf/algo/`."""
