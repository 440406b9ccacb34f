"""The whole job against the usual script: `python -m benchmarks.whole_job`."""
